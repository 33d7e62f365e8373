#include "core/column_sums.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace manywing {
namespace {

constexpr size_t kMostSummedColumns = 200'000;

/// A count that is 1 so often would have been 2 several times.
bool is_surely_flag(const ColumnSums& column) {
  constexpr double kSeveral = 5;
  return column.is_flag() && column.nonzeros() * column.nonzeros() / 2 > kSeveral * column.count();
}

/// Such as an age. Counts come down to 0 in the rows with small totals.
bool stays_far_from_zero(const ColumnSums& column) {
  constexpr double kFar = 10;
  return column.count() > 0 && column.mean() > kFar && column.mean() > 2 * column.deviation();
}

/// Whether some columns' values dwarf those of all the others, which are the majority.
bool have_two_sizes(std::span<const ColumnSums> columns) {
  constexpr double kGap = 8;
  std::vector<double> sizes;
  for (const ColumnSums& column : columns) {
    if (column.nonzeros() > 0) sizes.push_back(column.mean() * column.count() / column.nonzeros());
  }
  std::ranges::sort(sizes);
  const std::span upper = std::span(sizes).subspan(sizes.size() / 2);
  return std::ranges::adjacent_find(upper, [](double size, double next) { return next > kGap * size; }) != upper.end();
}

}  // namespace

CellCounts::CellCounts(std::span<const float> values) {
  // Without a branch, the loop is vectorised.
  int gaps = 0;
  int count = 0;
  int fractions = 0;
  for (const float value : values) {
    const int is_value = static_cast<int>(std::abs(value) > 0);
    gaps += static_cast<int>(std::isnan(value));
    count += is_value;
    fractions |= is_value & static_cast<int>(!is_whole_number(value));
  }
  missing = gaps;
  nonzeros = count;
  has_fractions = fractions != 0;
}

void ColumnSums::add_all(std::span<const float> values) {
  constexpr size_t kChains = 4;
  if (values.empty()) return;
  if (count_ == 0) first_ = values.front();
  // Several sums side by side, which the compiler turns into vectors.
  std::array<double, kChains> sums{};
  std::array<double, kChains> squares{};
  std::array<double, kChains> cubes{};
  const std::span whole = values.first(values.size() / kChains * kChains);
  for (size_t i = 0; i < whole.size(); i += kChains) {
    for (size_t j = 0; j < kChains; ++j) {
      const double distance = whole[i + j] - first_;
      sums[j] += distance;
      squares[j] += distance * distance;
      cubes[j] += distance * distance * distance;
    }
  }
  for (size_t j = 0; j < kChains; ++j) {
    sum_ += sums[j];
    squares_ += squares[j];
    cubes_ += cubes[j];
  }
  const CellCounts cells(whole);
  count_ += static_cast<double>(whole.size());
  nonzeros_ += static_cast<double>(cells.nonzeros);
  is_whole_ = is_whole_ && !cells.has_fractions;
  int widens = 0;
  for (const float value : whole) widens |= static_cast<int>(value < lowest_) | static_cast<int>(value > highest_);
  if (widens != 0) {
    lowest_ = std::min(lowest_, std::ranges::min(whole));
    highest_ = std::max(highest_, std::ranges::max(whole));
  }
  for (const float value : values.subspan(whole.size())) add(value);
}

void ColumnSums::add(float value, double times) {
  if (times == 0) return;
  if (count_ == 0) first_ = value;
  count_ += times;
  nonzeros_ += value == 0 ? 0 : times;
  const double distance = value - first_;
  sum_ += times * distance;
  squares_ += times * distance * distance;
  cubes_ += times * distance * distance * distance;
  lowest_ = std::min(lowest_, value);
  highest_ = std::max(highest_, value);
  is_whole_ = is_whole_ && is_whole_number(value);
}

double ColumnSums::deviation() const {
  return std::sqrt(std::max(0.0, squares_ / count_ - std::pow(sum_ / count_, 2)));
}

double ColumnSums::skewness() const {
  const double shift = sum_ / count_;
  const double spread = deviation();
  const double third = cubes_ / count_ - 3 * shift * spread * spread - shift * shift * shift;
  return spread > 0 ? third / std::pow(spread, 3) : 0;
}

ArraySums::ArraySums(size_t columns) : stored_(columns <= kMostSummedColumns ? columns : 0), gaps_(stored_.size()) {}

void ArraySums::add(const Rows& rows, std::span<const std::uint32_t> which) {
  if (stored_.empty()) return;
  rows_ += which.size();
  if (rows.is_sparse()) {
    for (const size_t r : which) {
      rows.for_each_nonzero(r, [&](size_t column, float value) {
        if (std::isnan(value)) ++gaps_[column];
        if (!std::isnan(value)) stored_[column].add(value);
      });
    }
    return;
  }
  // So many rows stay in the cache from one column to the next.
  std::array<float, 256> space;
  for (; !which.empty(); which = which.subspan(std::min(space.size(), which.size()))) {
    const std::span column = std::span(space).first(std::min(space.size(), which.size()));
    for (size_t c = 0; c < stored_.size(); ++c) {
      for (size_t i = 0; i < column.size(); ++i) column[i] = rows.dense()(which[i], c);
      const auto is_gap = [](float value) { return std::isnan(value); };
      const auto end = has_gap(column) ? std::remove_if(column.begin(), column.end(), is_gap) : column.end();
      gaps_[c] += column.end() - end;
      stored_[c].add_all(column.first(end - column.begin()));
    }
  }
}

std::vector<ColumnSums> ArraySums::columns() const {
  std::vector<ColumnSums> all = stored_;
  for (size_t c = 0; c < all.size(); ++c) all[c].add(0, static_cast<double>(rows_ - gaps_[c]) - all[c].count());
  return all;
}

bool are_alike(std::span<const ColumnSums> columns) {
  const bool has_flags = 10 * std::ranges::count_if(columns, is_surely_flag) > std::ssize(columns);
  return !has_flags && std::ranges::none_of(columns, stays_far_from_zero) && !have_two_sizes(columns);
}

}  // namespace manywing
