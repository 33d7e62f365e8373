#pragma once

#include "kernels/cpu/lookahead.h"
#include "kernels/engine.h"

// Ways to lay a factor out for the tiles. The pairs hold values rounded to the nearest bfloat16, ties away from zero,
// or to the nearest in fixed point. Of n values along the inner index, value k is paired with value k + pairs_in(n), or
// with 0 if there is none.
namespace manywing {

constexpr size_t pairs_in(size_t values) { return (values + 1) / 2; }

/// As `copy`, but quicker on short rows.
void copy_words(ConstWindow source, Window target);
/// target [columns x rows] = source^T, bit for bit.
void transpose_words(ConstWindow source, Window target);
/// target [pairs_in(rows) x columns] gets pairs of rows.
void pair_rows(Engine engine, ConstWindow source, Window target);
/// target [rows x pairs_in(columns)] gets pairs of columns.
void pair_columns(Engine engine, ConstWindow source, Window target);

}  // namespace manywing
