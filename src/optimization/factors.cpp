#include "optimization/factors.h"

#include "kernels/cpu/sparse_products.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

/// A whole line, which keeps the factors' vector loads within cache lines.
constexpr size_t kHeader = kLine;

// Small integers are subnormal as floats, so they are only ever copied.
void put_number(size_t number, float* word) {
  const auto narrow = static_cast<std::uint32_t>(number);
  std::memcpy(word, &narrow, sizeof narrow);
}

}  // namespace

size_t Factors::words_for_batch(const Trainable& array, size_t rows, size_t most_rows) {
  const size_t columns = array.parameter->columns();
  if (array.most_entries)
    return kMostCalls * rounded_up(kHeader + most_rows * (columns + 1) + 2 * *array.most_entries, kLine);
  // Two phases of which one is sparse, with two words an entry; and a product that is no larger than a factor.
  constexpr size_t kCopies = 5;
  const size_t width = rows + PackedFactors::kBlockRows + columns + 2 * kLine;
  return rounded_up(kCopies * (most_rows + kLine) * width, kLine);
}

size_t Factors::words_for_batch(const Layout& layout, size_t most_rows) {
  size_t words = 0;
  for (const Trainable& array : layout.arrays()) words += words_for_batch(array, array.parameter->rows(), most_rows);
  return words;
}

size_t Factors::most_words(Engine engine, Left kind, const Rows& left, Range columns, ConstWindow right) {
  if (kind == Left::kDense) return kHeader + PackedFactors(engine, right.rows, columns.count(), right.columns).words();
  size_t words = kHeader + right.rows * (right.columns + 1);
  for (size_t r = 0; r < right.rows && kind == Left::kSparse; ++r) words += 2 * left.values(r).size();
  return rounded_up(words, kLine);
}

float* Factors::write(Engine engine, Left kind, const Rows& left, Range columns, ConstWindow right, float* words) {
  float* next = words + kHeader;
  if (kind == Left::kDense) {
    const PackedFactors packed(engine, right.rows, columns.count(), right.columns);
    packed.pack(left.dense().slice_columns(columns.first, columns.count()), right, next);
    next += packed.words();
  } else {
    copy(right, {next, right.rows, right.columns, right.columns});
    next += right.rows * right.columns;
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
  const size_t length = rounded_up(next - words, kLine);
  put_number(right.rows, words);
  put_number(length / kLine, words + 1);
  return words + length;
}

Factors::Factors(Engine engine, Left kind, Range rows, size_t columns, const float*& words)
    : engine_(engine), kind_(kind), depth_(number_at(words)), rows_(rows), columns_(columns), words_(words + kHeader) {
  words += number_at(words + 1) * kLine;
}

void Factors::add_unpacked(size_t first, Window target) const {
  const ConstWindow right{words_, depth_, columns_, columns_};
  if (kind_ == Left::kOnes) return sum_rows(right, target.row(0), Write::kAdd);
  for_each_entry([&](size_t row, float value, std::span<const float> right_row) {
    if (row - first < target.rows) add_scaled(right_row, value, target.row(row - first));
  });
}

size_t Factors::rows_alike_from(size_t row) const {
  constexpr size_t kBlock = PackedFactors::kBlockRows;
  if (row < rows_.first) return rows_.first - row;
  if (row >= rows_.end) return std::numeric_limits<size_t>::max();
  return kind_ == Left::kDense ? std::min(rows_.end - row, kBlock - (row - rows_.first) % kBlock) : rows_.end - row;
}

void Factors::sum_block(std::span<const Factors> list, size_t first, Window target, Write write, Lookahead& ahead) {
  // A tile keeps its sums in registers over the terms of a group, whose right factors stay in the cache.
  constexpr size_t kGroupDepth = 256;
  std::array<Term, 16> group;
  size_t count = 0;
  size_t depth = 0;
  const auto write_group = [&] {
    if (count > 0) multiply_tiles(list.front().engine_, std::span(group).first(count), target, write, ahead);
    if (count == 0 && write == Write::kReplace) fill(target, 0);
    write = Write::kAdd;
    count = depth = 0;
  };
  for (const Factors& factors : list) {
    if (!factors.covers(first)) continue;
    if (factors.kind_ != Left::kDense) {
      write_group();
      factors.add_unpacked(first, target);
      continue;
    }
    const PackedFactors packed = factors.packed();
    const size_t own_first = first - factors.rows_.first;
    for (size_t index = 0; index < packed.terms(); ++index) {
      const Term term = packed.term(factors.words_, index, own_first);
      if (count == group.size() || (count > 0 && depth + term.depth > kGroupDepth)) write_group();
      group[count++] = term;
      depth += term.depth;
      if (factors.covers(first + target.rows))
        ahead.add(packed.left_block(factors.words_, index, own_first + target.rows));
    }
  }
  write_group();
}

void Factors::sum(std::span<const Factors> list, size_t first, Window target, Write write, Lookahead& ahead) {
  for (size_t done = 0, rows = 0; done < target.rows; done += rows) {
    rows = target.rows - done;
    for (const Factors& factors : list) rows = std::min(rows, factors.rows_alike_from(first + done));
    sum_block(list, first + done, target.slice_rows(done, rows), write, ahead);
  }
}

}  // namespace manywing
