#pragma once

#include "kernels/cpu/packed_factors.h"
#include "kernels/products.h"
#include "optimization/store.h"

namespace manywing {

/// The two factors of a sum of outer products, as threads and ranks hand them to each other in a run of four-byte
/// words: the number of rows, the right factor, and some columns of the left one.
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

  /// Enough for what a thread with up to `most_rows` rows writes for one batch: for all arrays, or for `rows` of one.
  static size_t words_for_batch(const Layout& layout, size_t most_rows);
  static size_t words_for_batch(const Trainable& array, size_t rows, size_t most_rows);
  static Left kind_of(const Rows& left) { return left.is_sparse() ? Left::kSparse : Left::kDense; }
  /// No fewer than `write` takes.
  static size_t most_words(Engine engine, Left kind, const Rows& left, Range columns, ConstWindow right);
  /// Returns the end of what it wrote.
  static float* write(Engine engine, Left kind, const Rows& left, Range columns, ConstWindow right, float* words);

  /// Refers to what `write` left at `words`, for some `rows` of an array, and moves `words` past it.
  Factors(Engine engine, Left kind, Range rows, size_t columns, const float*& words);

  /// Writes the rows from `first` on of the sum of the products to `target`. In float32 each value is one chain of
  /// sums, in the order of the list and of the rows.
  static void sum(std::span<const Factors> list, size_t first, Window target, Write write, Lookahead& ahead);

  /// Of sparse factors: calls `visit(row of the product, left value, right row)` for each stored value, in order.
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    const float* next = words_ + depth_ * columns_;
    for (size_t r = 0; r < depth_; ++r) {
      for (size_t count = number_at(next++); count > 0; --count, next += 2)
        visit(rows_.first + number_at(next), next[1], std::span(words_ + r * columns_, columns_));
    }
  }

 private:
  static size_t number_at(const float* word) {
    std::uint32_t number = 0;
    std::memcpy(&number, word, sizeof number);
    return number;
  }

  PackedFactors packed() const { return {engine_, depth_, rows_.count(), columns_}; }
  bool covers(size_t row) const { return row >= rows_.first && row < rows_.end; }
  /// How many rows from `row` on lie all outside these factors, or all in one block of them.
  size_t rows_alike_from(size_t row) const;
  static void sum_block(std::span<const Factors> list, size_t first, Window target, Write write, Lookahead& ahead);
  void add_unpacked(size_t first, Window target) const;

  Engine engine_;
  Left kind_;
  size_t depth_;
  Range rows_;
  size_t columns_;
  /// Unless they are dense: the right factor, and if sparse, for each row a count and that many pairs of a column and
  /// a value.
  const float* words_;
};

}  // namespace manywing
