#pragma once

#include "core/rows.h"
#include "kernels/engine.h"

// Products whose time grows with the values other than zero. They work in float32, and each result is one chain of sums
// in the order of the inner index.
namespace manywing {

/// Writes a b to c.
void multiply_sparse(SparseWindow a, ConstWindow b, Window c, Write write);
/// The same for one dense row that is not empty, with the bits of the tiles. A tile of one row would have too few sums.
void multiply_row(std::span<const float> a, ConstWindow b, std::span<float> c, Write write);

/// c [m x n] = chosen [m x k] b^T, where `chosen` holds only 0s and 1s.
void sum_chosen_columns(ConstWindow chosen, ConstWindow b, Window c);

/// Writes the sum of the rows to `total`.
void sum_rows(ConstWindow rows, std::span<float> total, Write write);

}  // namespace manywing
