#include "optimization/factors.h"

#include "kernels/vectors.h"

namespace manywing {
namespace {

/// Keeps the right factor's vector loads within cache lines.
constexpr size_t kAlignment = 16;

size_t aligned(size_t words) { return (words + kAlignment - 1) / kAlignment * kAlignment; }

// Small integers are subnormal as floats, so they are only ever copied.
void put_number(size_t number, float* word) {
  const auto narrow = static_cast<std::uint32_t>(number);
  std::memcpy(word, &narrow, sizeof narrow);
}

size_t number_at(const float* word) {
  std::uint32_t number = 0;
  std::memcpy(&number, word, sizeof number);
  return number;
}

}  // namespace

size_t Factors::words_for_batch(const Layout& layout, size_t most_rows) {
  size_t words = 0;
  // Two phases of which one is sparse, with two words an entry.
  for (const Trainable& array : layout.arrays()) {
    words += aligned(4 * (most_rows + kAlignment) * (array.parameter->rows() + array.parameter->columns()));
  }
  return words;
}

size_t Factors::most_words(Left kind, const Rows& left, Range columns, ConstWindow right) {
  size_t words = kAlignment + right.rows * (right.columns + (kind == Left::kDense ? columns.count() : 1));
  for (size_t r = 0; r < right.rows && kind == Left::kSparse; ++r) words += 2 * left.values(r).size();
  return aligned(words);
}

float* Factors::write(Left kind, const Rows& left, Range columns, ConstWindow right, float* words) {
  float* next = words + kAlignment;
  for (size_t r = 0; r < right.rows; ++r) next = std::copy_n(right.row(r).data(), right.columns, next);
  for (size_t r = 0; r < right.rows && kind == Left::kDense; ++r) {
    next = std::copy_n(left.values(r).data() + columns.first, columns.count(), next);
  }
  for (size_t r = 0; r < right.rows && kind == Left::kSparse; ++r) {
    const auto indices = left.indices(r);
    const auto from = std::ranges::lower_bound(indices, columns.first) - indices.begin();
    const auto to = std::ranges::lower_bound(indices, columns.end) - indices.begin();
    put_number(to - from, next++);
    for (auto i = from; i < to; ++i) {
      put_number(indices[i] - columns.first, next++);
      *next++ = left.values(r)[i];
    }
  }
  const size_t length = aligned(next - words);
  put_number(right.rows, words);
  put_number(length / kAlignment, words + 1);
  return words + length;
}

Factors::Factors(Left kind, size_t rows, size_t columns, const float*& words)
    : kind_(kind),
      right_{words + kAlignment, number_at(words), columns, columns},
      left_{right_.data + right_.rows * columns, right_.rows, rows, rows} {
  words += number_at(words + 1) * kAlignment;
}

void Factors::multiply(size_t first, Window target, Write write) const {
  if (kind_ == Left::kDense) {
    const Multiplier in_order(Multiplier::Engine::kOrdered);
    return in_order.sum_outer_products(left_.slice_columns(first, target.rows), right_, target, write);
  }
  if (write == Write::kReplace) fill(target, 0);
  const float* next = left_.data;
  for (size_t r = 0; r < right_.rows; ++r) {
    if (kind_ == Left::kOnes) add_scaled(right_.row(r), 1, target.row(0));
    for (size_t count = kind_ == Left::kSparse ? number_at(next++) : 0; count > 0; --count, next += 2) {
      const size_t row = number_at(next) - first;
      if (row < target.rows) add_scaled(right_.row(r), next[1], target.row(row));
    }
  }
}

}  // namespace manywing
