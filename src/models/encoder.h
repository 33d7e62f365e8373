#pragma once

#include <functional>

#include "config/choices.h"
#include "core/rows.h"
#include "models/parameters.h"

namespace manywing {

/// One step of an encoder, for programs that show or export it. Values are numbered: first the transformed views, and
/// then the result of each operation in turn. The last is the embedding.
struct Operation {
  enum class Kind {
    kDense,         ///< activation(input weight + bias)
    kZeroIfAbsent,  ///< its first input, or zeros in the rows that lack the view which is its second
    kConcatenate,
    kSum
  };

  Kind kind;
  std::vector<size_t> inputs;
  const Parameter* weight = nullptr;
  const Parameter* bias = nullptr;  ///< a harmonium has none
  bool bias_per_count = false;      ///< whether the bias is multiplied by the sum of the row's inputs
  Activation activation = Activation::kLinear;
};

/// Turns the views of a row into its embedding.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual size_t dimensions() const = 0;
  virtual size_t most_rows() const = 0;
  /// Takes up to `most_rows` rows of each view. The result is valid until the next call.
  virtual ConstWindow encode(std::span<const Input> views) = 0;
  /// What `encode` computes. An absent view's values are zeros.
  virtual std::vector<Operation> operations() const = 0;

  /// Takes any number of rows, and calls `visit(first row, embedding)` on each block of them.
  void encode_blocks(std::span<const Input> views, const std::function<void(size_t, ConstWindow)>& visit) {
    const size_t rows = views.front().values.rows();
    for (size_t first = 0; first < rows; first += most_rows()) {
      visit(first, encode(slice_all(views, first, std::min(most_rows(), rows - first))));
    }
  }

  Matrix encode_all(std::span<const Input> views) {
    Matrix all(0, dimensions());
    all.reserve_rows(views.front().values.rows());
    encode_blocks(views, [&](size_t /*first*/, ConstWindow block) { all.append_rows(block); });
    return all;
  }
};

/// Rows that are encoded at a time outside a training step: enough for the products to run at full speed.
inline constexpr size_t kEncodingBlock = 256;

}  // namespace manywing
