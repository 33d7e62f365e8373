#include "data/schema/gaps.h"

#include <cmath>

namespace manywing {

RowStore separate_gaps(OwnedInput& field, std::span<const std::int64_t> marked) {
  RowStore marks(marked.size(), true);
  const std::vector<float> ones(field.values.columns(), 1);
  std::vector<std::uint32_t> missing;
  std::vector<std::uint32_t> own_marks;
  for (size_t r = 0; r < field.values.rows(); ++r) {
    missing.clear();
    own_marks.clear();
    const auto note = [&](size_t column, float value) {
      if (!std::isnan(value)) return;
      missing.push_back(column);
      const auto mark = std::ranges::lower_bound(marked, static_cast<std::int64_t>(column));
      if (mark != marked.end() && std::cmp_equal(*mark, column)) own_marks.push_back(mark - marked.begin());
    };
    if (has_gap(field.values.values(r))) field.values.window().for_each_nonzero(r, note);
    field.gaps.append_entries(missing, std::span(ones).first(missing.size()));
    marks.append_entries(own_marks, std::span(ones).first(own_marks.size()));
  }
  fill_gaps(field, {});
  return marks;
}

void fill_gaps(OwnedInput& field, std::span<const float> values) {
  for (size_t r = 0; r < field.gaps.rows(); ++r) {
    const std::span stored = field.values.window().indices(r);
    for (const std::uint32_t column : field.gaps.window().indices(r)) {
      const size_t place = stored.empty() ? column : std::ranges::lower_bound(stored, column) - stored.begin();
      field.values.values(r)[place] = values.empty() ? 0 : values[column];
    }
  }
}

void append_marks(OwnedInput& field, const Rows& marks) {
  if (marks.columns() == 0) return;
  const Rows own = field.values.window();
  RowStore wider(own.columns() + marks.columns(), own.is_sparse());
  wider.reserve(own.rows(), field.values.stored_values() + marks.most_values(marks.rows()));
  std::vector<std::uint32_t> columns;
  std::vector<float> values;
  for (size_t r = 0; r < own.rows(); ++r) {
    // A sparse row keeps the zeros that it stores, which are its gaps.
    values.assign(own.values(r).begin(), own.values(r).end());
    columns.clear();
    for (size_t i = 0; i < values.size(); ++i) columns.push_back(own.is_sparse() ? own.indices(r)[i] : i);
    for (const std::uint32_t mark : marks.indices(r)) columns.push_back(own.columns() + mark);
    values.resize(columns.size(), 1);
    wider.append_entries(columns, values);
  }
  field.values = std::move(wider);
}

}  // namespace manywing
