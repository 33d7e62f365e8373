#pragma once

#include "core/matrix.h"

namespace manywing {

// An explanation follows DeepLIFT (Shrikumar et al. 2017). Each value of a row differs from that of a reference, and
// gets a multiplier. At every level, the sum of the differences times their multipliers is the same: the difference of
// the output. A step's values are a matrix whose last row is the reference, and its multipliers lack that row.

/// One row less the reference.
void find_difference(ConstWindow values, size_t row, std::span<float> difference);

/// Takes the multipliers back through a step that changes each value by itself.
void back_by_secants(ConstWindow inputs, ConstWindow outputs, Window multipliers);

/// For multipliers that went back through a step only roughly: spreads what they lack over the inputs, by their squared
/// differences.
void make_up_for(ConstWindow inputs, ConstWindow outputs, ConstWindow above, Window below);

/// Those of the inputs of a step that scales each row to about length 1.
Matrix back_through_length(ConstWindow inputs, ConstWindow outputs, ConstWindow above);

}  // namespace manywing
