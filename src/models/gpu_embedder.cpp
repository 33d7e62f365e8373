#include "models/gpu_embedder.h"

#include "kernels/cuda/gathered_rows.h"

namespace manywing {

void GpuEmbedder::embed(std::span<const Input> views, std::span<const std::uint8_t> members, Window result) {
  const size_t most_rows = embedder_->most_rows();
  std::vector<Input> block(views.size());
  for (size_t first = 0; first < result.rows; first += most_rows) {
    const size_t rows = std::min(most_rows, result.rows - first);
    tape_.run([&] {
      for (size_t v = 0; v < views.size(); ++v) block[v] = send_rows(tape_, views[v].slice(first, rows));
      const ConstWindow embedding =
          embedder_->embed_apart(block, members.empty() ? members : members.subspan(first, rows));
      tape_.fetch(embedding, result.slice_rows(first, rows).flat());
    });
  }
}

}  // namespace manywing
