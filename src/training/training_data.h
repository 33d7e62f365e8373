#pragma once

#include <deque>

#include "data/shard.h"
#include "data/splits.h"

namespace manywing {

/// One rank's rows of the model's views and tasks, transformed.
struct Inputs {
  std::vector<Input> views;
  std::vector<Input> targets;
  std::vector<std::uint32_t> file_rows;
};

/// What one rank holds in memory while it trains.
class TrainingData {
 public:
  /// Loads the shards. Transforms that have no statistics yet are fitted, and the schema gets the arrays' fingerprints.
  TrainingData(const Partition& partition, Schema& schema, Collective& collective);

  Stream stream;
  Inputs training;
  Inputs validation;
  /// The file's number of each validation row of all ranks.
  std::vector<std::uint32_t> all_validation_rows;
  /// For each task whose targets are sparse, the most values in a row of any rank.
  std::vector<std::optional<size_t>> longest_targets;

 private:
  std::deque<Shard> shards_;
};

}  // namespace manywing
