#pragma once

#include "core/matrix.h"
#include "kernels/engine.h"

namespace manywing {

/// Writes a b to c. Any dimension may be zero.
void multiply_dense(Engine engine, Factor a, Factor b, Window c, Write write);

/// Lays a [rows x depth] out as Term::a in pairs, with rows of `pair_stride(depth)` words. The depth is at most
/// kMostPairedDepth.
void pair_left_factor(Engine engine, Factor a, float* words);
/// Lays b [depth x columns] out as Term::b in pairs. `words` has room for `pair_stride(depth)` rows of `stride`.
void pair_right_factor(Engine engine, Factor b, float* words, size_t stride);
size_t pair_stride(size_t depth);
inline constexpr size_t kMostPairedDepth = 256;

/// The distance between packed rows of so many columns. It spreads a panel of them over the sets of the cache.
size_t packed_stride(size_t columns);

}  // namespace manywing
