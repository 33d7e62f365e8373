#pragma once

#include "support/helpers.h"
#include "training/trainer.h"

namespace manywing {

/// A model and 12 rows of synthetic data, set up as for training on one rank. The arrays are `real`, `count`, `flags`,
/// `tags` (sparse), `class`, `codes`, `places` and `mask`.
class SmallJob {
 public:
  /// `weight_deviation` gives every parameter a random value, so that no gradient is zero by symmetry.
  SmallJob(const std::string& toml, float weight_deviation);

  Context context() { return {model, *data, collective}; }
  Step step(size_t number);

  TemporaryFolder folder;
  SingleProcess collective;
  TrainedModel model;
  std::optional<TrainingData> data;
};

}  // namespace manywing
