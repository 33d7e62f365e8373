#pragma once

#include "models/tasks/decision.h"
#include "parallel/shared_work.h"
#include "similarity/similarity.h"

namespace manywing {

/// Scores a row by the mean target of the training rows nearest to it, or of them all. The training rows must outlive
/// it.
class Baselines {
 public:
  /// Label sets take 30 neighbours and a threshold that is fitted as the model's is, as in Tran et al. For the other
  /// outcomes it finds the best number of neighbours. Either is done on up to 2,000 of the training rows, drawn by
  /// `seed`, each left out of its own neighbours. The helpers of `work` share that, and only they need the `vectors`.
  Baselines(const Vectors& vectors, Input targets, Outcome outcome, size_t seed, const SharedWork& work);

  size_t neighbours() const { return neighbours_; }
  const Threshold& threshold() const { return threshold_; }
  /// [queries x outputs]
  Matrix nearest_scores(const Vectors& queries) const;
  /// [1 x outputs]
  const Matrix& mean_scores() const { return mean_scores_; }

 private:
  using Lists = std::vector<std::vector<Match>>;
  void fit(const Lists& lists, std::span<const std::uint32_t> rows);
  /// For each list, the mean over its first `count` rows, or over all training rows in a column that those lack.
  Matrix average(const Lists& lists, size_t count) const;
  /// Of the scores for these training rows. The higher the better.
  double merit(const Matrix& scores, std::span<const std::uint32_t> rows) const;

  Input targets_;
  Outcome outcome_;
  Similarity similarity_;
  size_t neighbours_ = 30;
  Threshold threshold_;
  Matrix mean_scores_;
};

}  // namespace manywing
