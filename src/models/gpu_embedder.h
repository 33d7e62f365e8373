#pragma once

#include "kernels/cuda/tape.h"
#include "models/embedder.h"

namespace manywing {

/// Takes rows through a layered model's embedder on a GPU, in float32. The parameters must not change meanwhile.
class GpuEmbedder {
 public:
  GpuEmbedder(std::unique_ptr<Embedder> embedder, std::shared_ptr<Gpu> gpu)
      : embedder_(std::move(embedder)), tape_({std::move(gpu)}) {}

  /// As BlockEmbedder::embed. The `result` has no gaps between its rows.
  void embed(std::span<const Input> views, std::span<const std::uint8_t> members, Window result);

 private:
  std::unique_ptr<Embedder> embedder_;
  Tape tape_;
};

}  // namespace manywing
