#pragma once

#include "kernels/products.h"
#include "optimization/store.h"

namespace manywing {

/// The two factors of a sum of outer products, as ranks hand them to each other in a run of four-byte words: the
/// number of rows, the right factor, and some columns of the left one.
class Factors {
 public:
  enum class Left : std::uint8_t { kDense, kSparse, kOnes };
  /// Which product a pair of factors is for.
  struct Call {
    size_t array;
    Left left;
  };
  /// No model adds to one array more often in a batch.
  static constexpr size_t kMostCalls = 4;

  /// Enough for what a rank with up to `most_rows` rows writes for one batch.
  static size_t words_for_batch(const Layout& layout, size_t most_rows);
  static Left kind_of(const Rows& left) { return left.is_sparse() ? Left::kSparse : Left::kDense; }
  /// No fewer than `write` takes.
  static size_t most_words(Left kind, const Rows& left, Range columns, ConstWindow right);
  /// Returns the end of what it wrote.
  static float* write(Left kind, const Rows& left, Range columns, ConstWindow right, float* words);

  /// Refers to what `write` left at `words`, for a product of `rows` x `columns`, and moves `words` past it.
  Factors(Left kind, size_t rows, size_t columns, const float*& words);
  /// Writes the product's rows from `first` on to `target`. Each value is one chain of sums in the order of the rows.
  void multiply(size_t first, Window target, Write write) const;

 private:
  Left kind_;
  ConstWindow right_;
  /// If sparse: for each row a count, and that many pairs of a column and a value.
  ConstWindow left_;
};

}  // namespace manywing
