#pragma once

#include "kernels/cpu/lookahead.h"
#include "kernels/engine.h"

// The innermost loops of the dense products. Their factors are made of four-byte words: a float, or a pair of values,
// of which the first multiplies the other factor's first and the second its second.
namespace manywing {

/// One product of a sum, of a [rows x depth] and b [depth x columns] in words.
struct Term {
  const float* a;  ///< a(i, k) = a[i * a_row_step + k * a_depth_step]
  size_t a_row_step;
  size_t a_depth_step;
  const float* b;  ///< b(k, j) = b[k * b_stride + j]. At least kLine words of each row can be read.
  size_t b_stride;
  size_t depth;
};

inline constexpr size_t kMostTileRows = 256;

/// Writes the sum of the terms to c, which is held in registers a tile at a time. It is not empty, and has at most
/// kMostTileRows rows. Not for Engine::kBlas.
void multiply_tiles(Engine engine, std::span<const Term> terms, Window c, Write write, Lookahead& ahead);

/// The same on Intel's matrix unit, which reads whole squares of kLine x kLine words. So both factors must have room up
/// to a multiple of kLine on each side, with zeros beyond the depth, and a_depth_step must be 1.
void multiply_amx_tiles(std::span<const Term> terms, Window c, Write write, Lookahead& ahead);

}  // namespace manywing
