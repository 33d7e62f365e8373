#pragma once

#include <cstdint>

#include "core/matrix.h"

namespace manywing {

/// What multiplies dense matrices.
enum class Engine : std::uint8_t {
  kBlas,   ///< OpenBLAS's sgemm. The last bits of a row depend on the other rows in the call.
  kTiles,  ///< Each result is one chain of multiply-adds in float32, in the order of the inner index.
  // These round both factors to bfloat16, and sum in float32. A row has the same bits in any company.
  kAvx512Bfloat16,
  kAmxBfloat16,
  kEmulatedBfloat16,  ///< the bits of kAvx512Bfloat16, on any processor
  /// Only for cosines, that is for rows and columns no longer than 1. It rounds their values to multiples of
  /// 1 / kFixedOne, which moves a result by about 1e-5.
  kFixedPoint
};

inline constexpr float kFixedOne = 32767;

/// Whether the engine takes values of 16 bits, two at a time.
constexpr bool takes_pairs(Engine engine) { return engine != Engine::kBlas && engine != Engine::kTiles; }
constexpr bool is_bfloat16(Engine engine) { return takes_pairs(engine) && engine != Engine::kFixedPoint; }

/// Whether a product replaces what its result held, or is added to it.
enum class Write : std::uint8_t { kReplace, kAdd };

/// A matrix, or the transpose of one.
struct Factor {
  ConstWindow stored;
  bool transposed = false;

  size_t rows() const { return transposed ? stored.columns : stored.rows; }
  size_t columns() const { return transposed ? stored.rows : stored.columns; }
  Factor block(size_t row, size_t column, size_t height, size_t width) const {
    if (transposed) return {stored.slice_rows(column, width).slice_columns(row, height), true};
    return {stored.slice_rows(row, height).slice_columns(column, width)};
  }
};

}  // namespace manywing
