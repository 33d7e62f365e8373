#include "data/schema/ranges.h"

#include <cmath>

#include "data/schema/schema.h"

namespace manywing {

static double reach_of(const Encoding& view) {
  const bool shares_one_range = view.ranges.lowest.size() < view.columns;
  return shares_one_range && view.ranges.saw_counts(view.columns) ? Ranges::kLongReach : view.ranges.reach;
}

WildCells::WildCells(const Encoding& view) : WildCells(view, reach_of(view)) {}

WildCells::WildCells(const Encoding& view, double reach) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  const bool keeps_zeros = view.keeps_zeros();
  const double least = view.file_domain() == Domain::kCount ? 0 : -kLargest;
  const auto add = [&](float lowest, float highest) {
    const double margin = reach * (static_cast<double>(highest) - lowest);
    const auto lower = static_cast<float>(std::max(lowest - margin, least));
    const auto upper = static_cast<float>(std::min(highest + margin, kLargest));
    // Sparse rows do not store their zeros, and must give the same answers as dense ones.
    bounds_.lower.push_back(keeps_zeros ? std::min(lower, 0.0F) : lower);
    bounds_.upper.push_back(keeps_zeros ? std::max(upper, 0.0F) : upper);
    const bool becomes_missing = view.allows_gaps() && highest > lowest;
    bounds_.if_below.push_back(becomes_missing ? std::nanf("") : lowest);
    bounds_.if_above.push_back(becomes_missing ? std::nanf("") : highest);
  };
  const Ranges& ranges = view.ranges;
  if (view.domain == Domain::kCount) {
    // A word or a gene that training hardly saw may be frequent in other rows.
    add(0, std::ranges::max(ranges.highest));
    return;
  }
  for (size_t c = 0; c < ranges.lowest.size(); ++c) add(ranges.lowest[c], ranges.highest[c]);
}

/// The loops have no branch, and so are vectorised.
bool WildCells::has_any(std::span<const float> dense_row) const {
  const float* lower = bounds_.lower.data();
  const float* upper = bounds_.upper.data();
  int count = 0;
  if (bounds_.lower.size() == 1) {
    for (const float value : dense_row) count += static_cast<int>(value < *lower) + static_cast<int>(value > *upper);
  } else {
    for (size_t c = 0; c < dense_row.size(); ++c)
      count += static_cast<int>(dense_row[c] < lower[c]) + static_cast<int>(dense_row[c] > upper[c]);
  }
  return count > 0;
}

void WildCells::replace(OwnedInput& field) const {
  const Input rows = field.window();
  for (size_t r = 0; r < rows.values.rows(); ++r) {
    if (!rows.has(r)) continue;
    const std::span values = field.values.values(r);
    bool has_changed = false;
    for_each(rows.values, r, [&](size_t i, size_t column) {
      const size_t own = place(column);
      values[i] = values[i] < bounds_.lower[own] ? bounds_.if_below[own] : bounds_.if_above[own];
      has_changed = true;
    });
    if (!has_changed || values.size() < rows.values.columns() || !is_blank(values)) continue;
    std::ranges::fill(values, 0.0F);
    field.present[r] = 0;
  }
}

RowShape::RowShape(const Rows& rows, size_t r, const WildCells& wild) {
  size_t gaps = 0;
  rows.for_each_nonzero(r, [&](size_t column, float value) {
    if (std::isnan(value)) {
      ++gaps;
    } else if (wild.is_wild(column, value)) {
      wild_cells += wild.has_varied(column) ? 1 : 0;
    } else {
      ++values;
      peak = std::max(peak, std::abs(value));
      total += std::abs(value);
      negative += std::max(-value, 0.0F);
      fraction += value == std::floor(value) ? 0 : 1;
    }
  });
  lacks_cells = gaps > (rows.columns() <= Ranges::kMostTableColumns ? 0 : rows.columns() / 10);
  fraction /= static_cast<float>(std::max<size_t>(1, values));
}

float quantile_of(std::span<float> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace manywing
