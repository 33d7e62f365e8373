#pragma once

#include <optional>

#include "core/random.h"
#include "core/rows.h"

namespace manywing {

/// Says what each row of a split is for: some are held out for validation or testing, and the rest go into
/// `batch_size` lanes. Ranks own whole lanes, so nothing but `owner` depends on the number of ranks.
class RowAssignment {
 public:
  RowAssignment(size_t rows, size_t validation_rows, size_t batch_size, size_t split_seed, size_t ranks,
                size_t test_rows = 0);

  enum class Use { kTraining, kValidation, kTest };
  struct Entry {
    Use use;
    size_t owner = 0;  ///< the rank that holds it; nobody holds a test row
    size_t lane = 0;   ///< of a training row
    size_t index_in_lane = 0;
  };
  Entry of(size_t row) const;

  size_t training_rows() const { return rows_ - validation_rows_ - test_rows_; }
  size_t lanes() const { return lanes_; }
  /// Rank r owns the lanes from first_lane(r) up to first_lane(r + 1).
  size_t first_lane(size_t rank) const { return (rank * lanes_ + ranks_ - 1) / ranks_; }
  size_t lane_length(size_t lane) const { return (training_rows() + lanes_ - 1 - lane) / lanes_; }
  size_t steps_per_epoch() const { return lane_length(0); }

  /// In rising order: those of one rank, or else of all.
  std::vector<std::uint32_t> rows_for(Use use, std::optional<size_t> rank = std::nullopt) const;

 private:
  size_t rows_;
  size_t validation_rows_;
  size_t test_rows_;
  size_t lanes_;
  size_t ranks_;
  Permutation order_;
};

/// This rank's part of one minibatch. Its row i comes from this rank's lane i.
struct Batch {
  std::span<const std::uint32_t> shard_indices;  ///< where the rows are in this rank's shard
  std::span<const std::uint32_t> rows;           ///< their numbers in the file
  size_t global_rows;                            ///< of all ranks together
};

/// The minibatches of one rank, whose shard holds its training rows in the file's order.
class Stream {
 public:
  Stream(const RowAssignment& assignment, size_t rank);

  const RowAssignment& assignment() const { return assignment_; }
  size_t first_lane() const { return first_lane_; }
  size_t lanes() const { return shard_indices_.size(); }
  size_t steps() const { return assignment_.steps_per_epoch(); }
  /// The file's number of each row in the shard.
  const std::vector<std::uint32_t>& shard_rows() const { return shard_rows_; }

  /// Each lane is shuffled by `epoch`, and gives its row number `step`. Valid until the next call.
  Batch batch(Key epoch, size_t step);

 private:
  RowAssignment assignment_;
  size_t first_lane_;
  std::vector<std::uint32_t> shard_rows_;
  std::vector<std::uint32_t> shard_index_at_;  ///< [steps x lanes]
  std::vector<std::uint32_t> shard_indices_;
  std::vector<std::uint32_t> rows_;
};

/// Copies a batch's rows out of a shard, into space that is allocated once.
class BatchBuffer {
 public:
  BatchBuffer(Input shard, size_t most_rows);
  Field& gather(std::span<const std::uint32_t> shard_indices);
  /// What `gather` gave last.
  Field& batch() { return batch_; }

 private:
  Input shard_;
  Field batch_;
};

}  // namespace manywing
