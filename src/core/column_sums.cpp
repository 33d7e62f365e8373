#include "core/column_sums.h"

#include <algorithm>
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

ArraySums::ArraySums(size_t columns)
    : nonzeros_(columns <= kMostSummedColumns ? columns : 0), gaps_(nonzeros_.size()) {}

void ArraySums::add(const Rows& rows, size_t r) {
  if (nonzeros_.empty()) return;
  ++rows_;
  rows.for_each_nonzero(r, [&](size_t column, float value) {
    if (std::isnan(value)) {
      ++gaps_[column];
    } else {
      nonzeros_[column].add(value);
    }
  });
}

std::vector<ColumnSums> ArraySums::columns() const {
  std::vector<ColumnSums> all = nonzeros_;
  for (size_t c = 0; c < all.size(); ++c) all[c].add(0, static_cast<double>(rows_ - gaps_[c]) - all[c].count());
  return all;
}

bool are_alike(std::span<const ColumnSums> columns) {
  const bool has_flags = 10 * std::ranges::count_if(columns, is_surely_flag) > std::ssize(columns);
  return !has_flags && std::ranges::none_of(columns, stays_far_from_zero) && !have_two_sizes(columns);
}

}  // namespace manywing
