#pragma once

#include "evaluation/decision.h"
#include "evaluation/similarity.h"

namespace manywing {

/// The multilabel baseline of Tran et al.: label frequencies among the 30 nearest training rows, with a threshold that
/// is fitted as the model's is. The training rows must outlive it.
class NeighbourLabels {
 public:
  /// Fits the threshold on up to 2,000 of the training rows, drawn by `seed`, each left out of its own neighbours.
  NeighbourLabels(const Vectors& vectors, Rows labels, size_t seed);

  Threshold threshold() const { return threshold_; }
  /// [queries x labels]
  Matrix frequencies(const Vectors& queries);

 private:
  Matrix frequencies(const Vectors& queries, std::span<const std::uint32_t> rows);

  const Vectors* vectors_;
  Rows labels_;
  Similarity similarity_;
  Threshold threshold_;
};

}  // namespace manywing
