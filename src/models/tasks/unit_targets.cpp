#include "models/tasks/unit_targets.h"

#include "kernels/batch.h"

namespace manywing {

size_t UnitTargets::width_for(size_t columns, std::optional<size_t> longest) {
  // A dense product is about so many times as quick for each value.
  constexpr size_t kLeastSaving = 20;
  return longest && columns > kLeastSaving * (*longest + 1) ? 1 + 2 * *longest : columns;
}

UnitTargets::UnitTargets(size_t columns, std::optional<size_t> longest)
    : width_(width_for(columns, longest)), spread_(width_ == columns ? 0 : columns) {}

void UnitTargets::write(const Rows& targets, ConstWindow row_weights, Window units) const {
  if (!keeps_entries()) return batch::for_rows(units.rows, rules::UnitTarget{targets, row_weights, units});
  for (size_t r = 0; r < units.rows; ++r) {
    if (row_weights(r, 0) != 0) write_entries(targets, r, units.row(r));
  }
}

void UnitTargets::write_entries(const Rows& targets, size_t r, std::span<float> row) const {
  const std::span values = row.last(width_ / 2);
  size_t count = 0;
  targets.for_each_nonzero(r, [&](size_t column, float value) {
    row[1 + count] = static_cast<float>(column);  // The limit on columns keeps this exact.
    values[count++] = value;
  });
  row[0] = static_cast<float>(count);
  normalize(values.first(count));
}

template <class Visit>
void UnitTargets::for_each_entry(std::span<const float> row, const Visit& visit) const {
  const std::span values = row.last(width_ / 2).first(static_cast<size_t>(row[0]));
  for (size_t i = 0; i < values.size(); ++i) visit(static_cast<std::uint32_t>(row[1 + i]), values[i]);
}

void UnitTargets::find_cosines(ConstWindow some, ConstWindow all, Multiplier multiplier, Window cosines) {
  if (!keeps_entries()) return multiplier.multiply_transposed(some, all, cosines);
  for (size_t r = 0; r < some.rows; ++r) {
    for_each_entry(some.row(r), [&](size_t column, float value) { spread_[column] = value; });
    for (size_t other = 0; other < all.rows; ++other) {
      float cosine = 0;
      for_each_entry(all.row(other), [&](size_t column, float value) { cosine += value * spread_[column]; });
      cosines(r, other) = cosine;
    }
    for_each_entry(some.row(r), [&](size_t column, float /*value*/) { spread_[column] = 0; });
  }
}

}  // namespace manywing
