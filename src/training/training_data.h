#pragma once

#include <deque>
#include <optional>

#include "core/collective.h"
#include "data/partition.h"
#include "data/shard.h"
#include "inference/trained_model.h"

namespace manywing {

/// One rank's rows of the model's views and tasks, transformed.
struct Inputs {
  std::vector<Input> views;
  std::vector<Input> targets;
};

/// What one rank holds in memory while it trains.
class TrainingData {
 public:
  /// Loads the shards. Transforms that have no statistics yet are fitted, and the model gets the arrays' fingerprints.
  TrainingData(const Partition& partition, TrainedModel& model, Collective& collective);

  Stream stream;
  Inputs training;
  Inputs validation;
  /// The file's number of each of this rank's validation rows.
  std::vector<std::uint32_t> validation_rows;

 private:
  std::deque<Shard> shards_;
};

/// Reads everything that the final evaluation will, so that a bad value there is found before training.
void check_evaluation_data(const Partition& partition, const TrainedModel& model, Collective& collective);

}  // namespace manywing
