#include "models/embedder.h"

#include "kernels/processor.h"
#include "kernels/threads.h"
#include "models/gpu_embedder.h"

namespace manywing {

BlockEmbedder::BlockEmbedder(std::function<std::unique_ptr<Embedder>()> make, std::shared_ptr<Gpu> gpu)
    : make_(std::move(make)), gpu_(std::move(gpu)) {
  dimensions_ = idle_.emplace_back(make_())->dimensions();
}

std::unique_ptr<Embedder> BlockEmbedder::borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return make_();
  std::unique_ptr<Embedder> last = std::move(idle_.back());
  idle_.pop_back();
  return last;
}

Matrix BlockEmbedder::embed(std::span<const Input> views, std::span<const std::uint8_t> members) {
  Matrix all(views.front().values.rows(), dimensions());
  if (gpu_) {
    const std::scoped_lock lock(mutex_);
    if (!on_gpu_) on_gpu_ = std::make_shared<GpuEmbedder>(make_(), gpu_);
    on_gpu_->embed(views, members, all.window());
    return all;
  }
  const size_t blocks = divided_up(all.rows(), kEmbeddingBlock);
  std::vector<std::unique_ptr<Embedder>> own(std::min(blocks, free_threads()));
  for (std::unique_ptr<Embedder>& embedder : own) embedder = borrow();
  in_parallel(blocks, own.size(), [&](size_t worker, size_t block) {
    const FlushSubnormals on_every_thread_alike;
    const size_t first = block * kEmbeddingBlock;
    const size_t rows = std::min(kEmbeddingBlock, all.rows() - first);
    const auto folds = members.empty() ? members : members.subspan(first, rows);
    copy(own[worker]->embed_apart(slice_all(views, first, rows), folds), all.window().slice_rows(first, rows));
  });
  const std::scoped_lock lock(mutex_);
  std::ranges::move(own, std::back_inserter(idle_));
  return all;
}

}  // namespace manywing
