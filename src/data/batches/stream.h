#pragma once

#include <optional>

#include "core/random.h"
#include "data/schema/schema.h"

namespace manywing {

/// Says what each row of a split is for: some are held out for validation or testing, and the rest go into
/// `batch_size` lanes. Ranks own whole lanes, so nothing but `owner` depends on the number of ranks.
class RowAssignment {
 public:
  RowAssignment(size_t rows, size_t validation_rows, size_t batch_size, size_t split_seed, size_t ranks,
                size_t test_rows = 0);
  /// With the use of each row decided.
  RowAssignment(const std::vector<RowUse>& uses, size_t batch_size, size_t split_seed, size_t ranks);

  using Use = RowUse;
  struct Entry {
    Use use;
    size_t owner = 0;  ///< the rank that holds it; nobody holds a test row
    size_t lane = 0;   ///< of a training row
    size_t index_in_lane = 0;
  };
  Entry of(size_t row) const;

  size_t training_rows() const { return rows_ - validation_rows_ - test_rows_; }
  size_t validation_rows() const { return validation_rows_; }
  size_t test_rows() const { return test_rows_; }
  size_t lanes() const { return lanes_; }
  /// Rank r owns the lanes from first_lane(r) up to first_lane(r + 1).
  size_t first_lane(size_t rank) const { return divided_up(rank * lanes_, ranks_); }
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
  std::shared_ptr<const std::vector<std::uint32_t>> positions_;  ///< if not null, they take the place of `order_`
};

/// This rank's part of one minibatch. Its row i comes from this rank's lane i.
struct Batch {
  std::span<const std::uint32_t> places;  ///< of the rows in their block
  std::span<const std::uint32_t> rows;    ///< their numbers in the file
  size_t global_rows;                     ///< of all ranks together
  size_t block = 0;
  std::optional<size_t> next_block{};  ///< of this epoch
};

/// The minibatches of one rank. Its shard holds its training rows block by block, and within a block in the file's
/// order. A block has a stretch of every lane, and so is a random sample of the file.
class Stream {
 public:
  /// A block lasts for `block_steps`. With 0 there is only one.
  Stream(const RowAssignment& assignment, size_t rank, size_t block_steps = 0);

  const RowAssignment& assignment() const { return assignment_; }
  size_t first_lane() const { return first_lane_; }
  size_t lanes() const { return places_.size(); }
  size_t steps() const { return assignment_.steps_per_epoch(); }
  size_t blocks() const { return divided_up(steps(), block_steps_); }
  size_t block_of(const RowAssignment::Entry& row) const { return row.index_in_lane / block_steps_; }
  /// The file's number of each row in the shard, or in one block.
  const std::vector<std::uint32_t>& shard_rows() const { return shard_rows_; }
  std::span<const std::uint32_t> rows_in(size_t block) const;

  /// `epoch` shuffles the blocks, and each lane within a block. Valid until the next call.
  Batch batch(Key epoch, size_t step);

 private:
  /// The last block may be short, so it stays last.
  size_t block_at(Key epoch, size_t turn) const;

  RowAssignment assignment_;
  size_t first_lane_;
  size_t block_steps_;
  std::vector<std::uint32_t> shard_rows_;
  std::vector<std::uint32_t> place_at_;  ///< [steps x lanes]
  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> rows_;
};

}  // namespace manywing
