#include "similarity/gpu_cosines.h"

#include "kernels/cuda/gathered_rows.h"

namespace manywing {

std::unique_ptr<GpuCosines> GpuCosines::of(const Vectors& gallery, const std::shared_ptr<Gpu>& gpu) {
  const bool is_plain = gallery.tiles().empty() && std::ranges::none_of(gallery.parts(), &RowStore::is_sparse);
  if (!gpu || !is_plain || gallery.rows() == 0) return nullptr;
  std::vector<std::span<const std::byte>> parts;
  for (const RowStore& part : gallery.parts()) parts.push_back(std::as_bytes(part.window().dense().flat()));
  auto result = std::make_unique<GpuCosines>(gallery, gpu);
  return result->tape_.hold(parts) ? std::move(result) : nullptr;
}

Window GpuCosines::multiply(const std::vector<RowStore>& queries) {
  const size_t rows = queries.front().rows();
  const Window cosines = tape_.temporary<float>(rows, gallery_->rows());
  for (size_t p = 0; p < queries.size(); ++p) {
    const ConstWindow part = send_rows(tape_, {queries[p].window(), {}}).values.dense();
    tape_.multiply({part}, {gallery_->parts()[p].window().dense(), true}, cosines,
                   p == 0 ? Write::kReplace : Write::kAdd);
  }
  return cosines;
}

void GpuCosines::write(const std::vector<RowStore>& queries, Window cosines) {
  const std::scoped_lock lock(mutex_);
  tape_.run([&] { tape_.fetch(multiply(queries), cosines.flat()); });
}

void GpuCosines::offer(const std::vector<RowStore>& queries, size_t first_number, std::span<BestMatches> best) {
  const size_t count = std::min(best.front().k(), gallery_->rows());
  if (count == 0) return;
  std::vector<Match> found(best.size() * count);
  {
    const std::scoped_lock lock(mutex_);
    tape_.run([&] {
      const auto kept = tape_.temporary<Match>(best.size(), count);
      tape_.add(kept.rows, rules::KeepBest{multiply(queries), kept, {nullptr, 1, 1, 0}});
      tape_.fetch(kept, std::span(found));
    });
  }
  for (size_t q = 0; q < best.size(); ++q) best[q].add(std::span(found).subspan(q * count, count), first_number);
}

}  // namespace manywing
