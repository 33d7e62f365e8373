#pragma once

#include "inference/trained_model.h"

namespace manywing {

/// Scores and predictions of one task, for a block of embeddings at a time.
class Predictor {
 public:
  Predictor(const TrainedModel& model, size_t task);

  Outcome outcome() const { return head_.type().outcome; }

  struct Block {
    ConstView scores;      ///< [rows x outputs]
    ConstView prediction;  ///< the same shape, as `decide` gives it
  };
  /// Valid until the next call.
  Block predict(ConstView embedding);
  /// The targets in the units of the predictions, dense. Valid until the next call.
  ConstView restore(const Rows& targets);

 private:
  const Encoding* encoding_;
  Head head_;
  Threshold threshold_;
  Matrix prediction_;
  Matrix targets_;
};

/// Fits and stores the threshold of each multilabel task, on the rows of `held_out` where they are enough, and else
/// on a sample of `training`.
void fit_thresholds(TrainedModel& model, const Split& training, const std::optional<Split>& held_out);

}  // namespace manywing
