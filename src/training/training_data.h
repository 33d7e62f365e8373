#pragma once

#include "data/batches/feed.h"
#include "data/batches/shard.h"
#include "data/batches/splits.h"

namespace manywing {

/// Some of one rank's rows of the model's views and tasks, transformed.
struct Inputs {
  std::vector<Input> views;
  std::vector<Input> targets;
  std::vector<std::uint32_t> file_rows;
};

/// One rank's training rows of the same, in the order of its stream's shard.
struct Shards {
  std::vector<SharedRows> views;
  std::vector<SharedRows> targets;
};

/// How a rank keeps its training rows within `data.memory`.
struct RowBudget {
  size_t block_steps = 0;   ///< 0 for one block. It does not depend on the ranks, so neither do the batches
  size_t buffer_bytes = 0;  ///< for rows on their way to the disk; 0 if they stay in memory
  RowSizes sizes{};         ///< of the arrays that were counted
  double loaded_bytes = 0;  ///< about what the rows, or their blocks, take in memory
};

/// The views, and the targets that are not also views. A task that reconstructs a view shares its rows.
std::vector<const Encoding*> arrays_to_load(const Schema& schema);

/// Some of this rank's rows, which are among a draw from those of all ranks.
struct DrawnRows {
  std::vector<std::uint32_t> numbers;  ///< in the file
  std::vector<std::uint32_t> places;   ///< among this rank's

  /// Makes `gather_rows` pass over those that are absent from these, which are the drawn rows of an array.
  void leave_out_absent(const Input& rows);
};

/// The rows that one rank has while it trains.
class TrainingData {
 public:
  /// Loads the shards. Transforms that have no statistics yet are fitted, and the schema gets the arrays' fingerprints.
  TrainingData(const TrainingSplits& partition, const Settings& settings, Schema& schema, Collective& collective,
               const RowBudget& budget = {});
  /// For a member on a single rank, which learns from some of the rows of `all`. Those must be in one block.
  /// `validation_rows` has the views and then the targets.
  TrainingData(Shards all, const RowAssignment& assignment, std::vector<OwnedInput> validation_rows,
               std::vector<std::optional<size_t>> longest);

  /// Each draws up to `most` rows of all ranks.
  DrawnRows draw_training_rows(Key key, size_t most) const;
  DrawnRows draw_validation_rows(Key key, size_t most) const;

  /// The stream's batch, after which the feed is at its block.
  Batch batch(Key epoch, size_t step);
  /// The views of the training rows in one block of the stream. Rows from the disk are put in `spaces`.
  std::vector<Input> views_in(size_t block, std::vector<OwnedInput>& spaces) const;
  /// Calls `visit(views, the rows' numbers in the file)` for each of those blocks.
  void for_each_block(const std::function<void(std::span<const Input>, std::span<const std::uint32_t>)>& visit) const;

  Stream stream;
  Feed feed;
  Shards training;
  Inputs validation;
  Words warnings;
  /// The file's number of each validation row of all ranks.
  std::vector<std::uint32_t> all_validation_rows;
  /// For each task whose targets are sparse, the most values in a row of any rank.
  std::vector<std::optional<size_t>> longest_targets;

 private:
  std::vector<std::shared_ptr<const Shard>> shards_;  ///< of the views, and then of the tasks
  std::vector<OwnedInput> picked_;                    ///< a member's validation rows
  bool has_all_rows_ = false;                         ///< and not only those that its stream trains on
};

/// Copies of the rows at some rising places.
std::vector<OwnedInput> pick_all(std::span<const SharedRows> arrays, std::span<const std::uint32_t> places);

}  // namespace manywing
