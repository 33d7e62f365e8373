#pragma once

#include "kernels/cuda/tape.h"
#include "similarity/unit_vectors.h"

namespace manywing {

/// A gallery on a GPU, which multiplies it by blocks of queries in float32. Several threads may use it at once.
class GpuCosines {
 public:
  /// Null unless there is a GPU, and the gallery is dense, in memory, and fits there. It must outlive the result.
  static std::unique_ptr<GpuCosines> of(const Vectors& gallery, const std::shared_ptr<Gpu>& gpu);
  GpuCosines(const Vectors& gallery, const std::shared_ptr<Gpu>& gpu) : gallery_(&gallery), tape_({gpu}) {}

  /// `cosines` [queries x gallery rows] has no gaps between its rows.
  void write(const std::vector<RowStore>& queries, Window cosines);
  /// As Similarity::offer. Only the best of each query come back from the GPU.
  void offer(const std::vector<RowStore>& queries, size_t first_number, std::span<BestMatches> best);

 private:
  /// Within a step.
  Window multiply(const std::vector<RowStore>& queries);

  const Vectors* gallery_;
  std::mutex mutex_;
  Tape tape_;
};

}  // namespace manywing
