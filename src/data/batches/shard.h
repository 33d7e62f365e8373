#pragma once

#include "data/batches/row_size.h"
#include "data/batches/shard_rows.h"
#include "data/batches/stream.h"
#include "data/schema/schema.h"

namespace manywing {

/// One rank's rows of one array, not yet transformed.
struct Shard {
  ShardRows training;
  OwnedInput validation{};  ///< in the file's order
  /// Of the values of all ranks. It does not depend on how the file stores them, nor on the number of ranks.
  std::uint64_t fingerprint = 0;
  bool is_complete = false;  ///< whether no rank has an absent row or a missing cell
};

/// Where a rank puts the rows that it gets.
struct ShardPlan {
  const Stream& stream;
  size_t validation_rows = 0;
  /// If not 0, the training rows go to the disk whenever so many bytes have come. That must be so on all ranks or none.
  size_t buffer_bytes = 0;
  RowSize size{};  ///< if it was counted, sparse rows get their room at once
};

/// Ranks take turns at reading blocks of the array, and send each row to its owner. A bad value fails all ranks
/// together.
Shard load_shard(const Split& split, const Encoding& encoding, const ShardPlan& plan, Collective& collective);

/// In each round rank r reads the r-th of the next blocks, and every rank calls `use(first row, block)`.
void read_in_rounds(const Split& split, const Encoding& encoding, Collective& collective,
                    const std::function<void(size_t, const OwnedInput&)>& use);

/// Checks every value of an array, with the work shared out in the same way, and keeps none.
void check_values(const Split& split, const Encoding& encoding, Collective& collective);

/// The fingerprints of an array's blocks add up to that of the array.
std::uint64_t fingerprint(const Input& block, size_t first_row);
std::uint64_t fingerprint(const Split& split, const Encoding& encoding);

/// What a model calls the fingerprint of an array in one use.
std::string fingerprint_name(const std::string& split, const Encoding& encoding);

/// Transforms a shard's rows. Transforms that have no statistics yet are first fitted on the training rows of all
/// ranks. `numbers` are those of the shard's training rows among `file_rows`.
void fit_and_transform(Encoding& encoding, Shard& shard, std::span<const std::uint32_t> numbers, size_t file_rows,
                       Collective& collective);

}  // namespace manywing
