#pragma once

#include "data/schema.h"
#include "data/stream.h"

namespace manywing {

/// One rank's rows of one array, in the file's order, not yet transformed.
struct Shard {
  Field training;
  Field validation;
  /// Of the values of all ranks. It does not depend on how the file stores them, nor on the number of ranks.
  std::uint64_t fingerprint = 0;
};

/// Ranks take turns at reading blocks of the array, and send each row to its owner. `rows` gives this rank's numbers
/// of training and validation rows. A bad value fails all ranks together.
Shard load_shard(const Split& split, const Encoding& encoding, const RowAssignment& assignment,
                 std::pair<size_t, size_t> rows, Collective& collective);

/// Checks every value of an array, with the work shared out in the same way, and keeps none.
void check_values(const Split& split, const Encoding& encoding, Collective& collective);

/// The fingerprints of an array's blocks add up to that of the array.
std::uint64_t fingerprint(const Input& block, size_t first_row);
std::uint64_t fingerprint(const Split& split, const Encoding& encoding);

/// What a model calls the fingerprint of an array in one use.
std::string fingerprint_name(const std::string& split, const Encoding& encoding);

}  // namespace manywing
