#pragma once

#include "config/settings.h"
#include "core/collective.h"
#include "kernels/products.h"

namespace manywing {

/// Asks each row to choose the same neighbours in a batch by the cosine of its embedding as by the cosine of its
/// target. A row's loss is the KL divergence between the two softmax choices.
class NeighbourLoss {
 public:
  /// Rank r of `collective` has up to `first_rows[r + 1] - first_rows[r]` rows of a batch.
  NeighbourLoss(const TaskSettings& settings, size_t dimensions, size_t target_columns, std::vector<size_t> first_rows,
                Collective& collective, Multiplier multiplier);

  /// Adds the weighted loss of this rank's rows. Rows whose target is absent or all zeros take no part.
  void add_loss(ConstView embedding, const Input& target, ExactSum& loss);
  /// After `add_loss`: adds the gradient of all ranks' losses with respect to this rank's rows.
  void backward(View embedding_gradient);

 private:
  /// One of the two ways to choose.
  struct Choice {
    float sharpness;  ///< 1 / temperature
    Matrix logits;    ///< [own rows x all rows]
  };

  /// Gives every rank all rows of `all`, of which each has filled in its own.
  void share(Matrix& all);
  /// Returns the log of the softmax's total, and leaves the chances in `chances`.
  double choose(Choice& choice, size_t row, std::span<float> chances) const;

  float weight_;
  size_t dimensions_;
  std::vector<size_t> first_rows_;
  std::vector<size_t> starts_;
  Collective* collective_;
  Multiplier multiplier_;
  size_t first_;
  size_t rows_ = 0;

  /// For each row of the batch: its embedding and its target at unit length, and whether it takes part.
  Matrix units_;
  Matrix log_totals_;  ///< for each row of the batch, of both choices
  Choice given_;
  Choice wanted_;
  std::vector<float> lengths_;
  Matrix chances_;  ///< two rows of scratch
  Matrix slope_;
};

}  // namespace manywing
