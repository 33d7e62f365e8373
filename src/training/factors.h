#pragma once

#include <cstdint>
#include <span>

#include "core/rows.h"
#include "kernels/products.h"

namespace manywing {

/// The two factors of a sum of outer products, as ranks hand them to each other in a run of four-byte words: the
/// number of rows, the right factor, and some columns of the left one.
class Factors {
 public:
  enum class Left : std::uint8_t { kDense, kSparse, kOnes };
  struct Columns {
    size_t first;
    size_t end;

    size_t count() const { return end - first; }
  };

  static Left kind_of(const Rows& left) { return left.is_sparse() ? Left::kSparse : Left::kDense; }
  /// No fewer than `write` takes.
  static size_t most_words(Left kind, const Rows& left, Columns columns, ConstView right);
  /// Returns the end of what it wrote.
  static float* write(Left kind, const Rows& left, Columns columns, ConstView right, float* words);

  /// Refers to what `write` left at `words`, for a product of `rows` x `columns`, and moves `words` past it.
  Factors(Left kind, size_t rows, size_t columns, const float*& words);
  /// Writes the product's rows from `first` on to `target`. Each value is one chain of sums in the order of the rows.
  void multiply(size_t first, View target, Write write) const;

 private:
  Left kind_;
  ConstView right_;
  /// If sparse: for each row a count, and that many pairs of a column and a value.
  ConstView left_;
};

}  // namespace manywing
