#pragma once

#include <functional>

#include "core/rows.h"

namespace manywing {

/// Turns the views of a row into its embedding.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual size_t dimensions() const = 0;
  virtual size_t most_rows() const = 0;
  /// Takes up to `most_rows` rows of each view. The result is valid until the next call.
  virtual ConstView encode(std::span<const Input> views) = 0;

  /// Takes any number of rows, and calls `visit(first row, embedding)` on each block of them.
  void encode_blocks(std::span<const Input> views, const std::function<void(size_t, ConstView)>& visit);
  Matrix encode_all(std::span<const Input> views);
};

/// Rows that are encoded at a time outside a training step: enough for the products to run at full speed.
inline constexpr size_t kEncodingBlock = 256;

}  // namespace manywing
