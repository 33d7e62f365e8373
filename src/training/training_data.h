#pragma once

#include <deque>
#include <optional>

#include "core/collective.h"
#include "data/shard.h"
#include "inference/trained_model.h"

namespace manywing {

/// Which rows of a data file train, and which validate: those of /validation, or else some held out of /train.
struct Partition {
  Partition(const Settings& settings, size_t ranks);

  DataFile file;
  Split whole;  ///< all of /train
  Deal deal;

  Split training() const { return whole.select(deal.list(false)); }
  /// Empty if there are no such rows.
  std::optional<Split> validation() const;
  bool has_validation() const { return deal.training_rows() < deal.rows() || file.has("validation"); }
};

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
