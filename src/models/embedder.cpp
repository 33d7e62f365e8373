#include "models/embedder.h"

#include "kernels/processor.h"

namespace manywing {

BlockEmbedder::BlockEmbedder(std::function<std::unique_ptr<Embedder>()> make) : make_(std::move(make)) {
  embedders_.push_back(make_());
}

Matrix BlockEmbedder::embed(std::span<const Input> views, std::span<const std::uint8_t> members) {
  Matrix all(views.front().values.rows(), dimensions());
  const size_t blocks = (all.rows() + kEmbeddingBlock - 1) / kEmbeddingBlock;
  while (embedders_.size() < std::min(blocks, blas_threads())) embedders_.push_back(make_());
  in_parallel(blocks, embedders_.size(), [&](size_t worker, size_t block) {
    const FlushSubnormals on_every_thread_alike;
    const size_t first = block * kEmbeddingBlock;
    const size_t rows = std::min(kEmbeddingBlock, all.rows() - first);
    const auto own = members.empty() ? members : members.subspan(first, rows);
    copy(embedders_[worker]->embed_apart(slice_all(views, first, rows), own), all.window().slice_rows(first, rows));
  });
  return all;
}

}  // namespace manywing
