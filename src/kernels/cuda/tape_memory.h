#pragma once

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/uses.h"

namespace manywing {

/// Finds the GPU's memory for the host's addresses that a tape's steps name. It is of three kinds:
/// - What is kept lasts from step to step, and goes back to the host on request.
/// - What a step only reads is copied once.
/// - All else is scratch, which starts as zeros. The host's memory of that name is never touched.
class TapeMemory {
 public:
  TapeMemory(Gpu& gpu, cuda::Queue& queue) : gpu_(&gpu), queue_(&queue) {}

  void keep(std::span<std::byte> host);
  /// Makes the GPU's copy of what is kept the valid one, or the host's.
  void move_to_gpu();
  void move_to_host();

  /// For all of these or none: as Gpu::hold.
  bool hold(std::span<const std::span<const std::byte>> hosts);

  /// The GPU's address of each use. If the scratch has to grow, it first calls `forget` for those of earlier calls.
  std::vector<std::byte*> place(std::span<const Use> uses, const std::function<void()>& forget);
  void clear_scratch() { queue_->clear(scratch_.get(), scratch_bytes_); }

 private:
  /// Uses that overlap, and the memory that they cover together.
  struct Region {
    std::uintptr_t start;
    std::uintptr_t end;
    bool is_written;
    std::vector<size_t> uses;
  };

  static std::vector<Region> regions_of(std::span<const Use> uses);
  /// Null for scratch.
  const Gpu::Mirror* mirror_for(const Region& region);

  Gpu* gpu_;
  cuda::Queue* queue_;
  std::vector<std::pair<std::span<std::byte>, std::byte*>> kept_;
  bool is_on_gpu_ = false;
  std::vector<std::shared_ptr<const Gpu::Mirror>> mirrors_;
  std::shared_ptr<std::byte> scratch_;
  size_t scratch_bytes_ = 0;
};

}  // namespace manywing
