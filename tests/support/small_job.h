#pragma once

#include "run/start.h"
#include "support/helpers.h"

namespace manywing {

/// 12 rows of synthetic data in memory. The arrays are `real`, `count`, `flags`, `tags` (sparse), `class`, `codes`,
/// `places` and `mask`, in the group `train`. The first three also come with gaps, as `real_with_gaps` and so on.
Dataset small_data();

/// The one collective of the tests that need no MPI.
Collective& alone();

/// A model and the rows of `small_data`, set up as for training in batches of 7. By default it is a DBN.
class SmallJob {
 public:
  /// `weight_deviation` gives every parameter a random value, so that no gradient is zero by symmetry.
  SmallJob(const std::string& toml, float weight_deviation, Collective& ranks = alone());

  Context context() { return {model, data, collective, std::max<size_t>(1, model.settings.threads)}; }
  Step step(size_t number);
  /// Expects that no stage of the plan allocates in its first steps.
  void expect_steps_allocate_nothing();

  Collective& collective;
  Start start;
  TrainedModel& model = start.model;
  TrainingData data;
};

}  // namespace manywing
