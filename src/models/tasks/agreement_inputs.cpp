#include "kernels/vectors.h"
#include "models/tasks/agreement.h"

namespace manywing {

void Dealer::keep_part(size_t part, Noise noise, std::span<Input> views) {
  constexpr float kWholeShare = 0.3F;
  const size_t rows = noise.rows.size();
  fill(present_.window(), 0);
  for (size_t r = 0; r < rows; ++r) {
    draws_.clear();
    for (size_t v = 0; v < views.size(); ++v) {
      if (views[v].has(r)) draws_.emplace_back(noise.key.uniform(noise.rows[r], v), v);
    }
    std::ranges::sort(draws_);
    const float cuts = static_cast<float>(draws_.size()) - 1;
    const size_t cut = 1 + static_cast<size_t>(std::max(0.0F, noise.key.uniform(noise.rows[r], views.size()) * cuts));
    const bool stays_whole = draws_.size() == 1 || noise.key.uniform(noise.rows[r], views.size() + 1) < kWholeShare;
    for (size_t i = 0; i < draws_.size(); ++i) {
      if (stays_whole || (i < cut) == (part == 0)) present_(draws_[i].second, r) = 1;
    }
  }
  for (size_t v = 0; v < views.size(); ++v) views[v].present = present_.row(v).first(rows);
}

Likeness::Likeness(std::span<const size_t> view_widths, size_t most_rows) : values_(most_rows, columns(view_widths)) {}

size_t Likeness::columns(std::span<const size_t> view_widths) {
  size_t total = view_widths.size();
  for (const size_t width : view_widths) total += std::min(width, kMostColumns);
  return total;
}

ConstWindow Likeness::of(std::span<const Input> views) {
  const Window all = values_.top(views.front().values.rows());
  const Window present = all.slice_columns(all.columns - views.size(), views.size());
  fill(all, 0);
  for (size_t v = 0, first = 0; v < views.size(); ++v) {
    const Rows& values = views[v].values;
    const Window own = all.slice_columns(first, std::min(values.columns(), kMostColumns));
    const auto length = static_cast<float>(std::min(own.columns, kColumnsForFullWeight));
    for (size_t r = 0; r < all.rows; ++r) {
      if (!views[v].has(r)) continue;
      if (values.columns() == own.columns) {
        values.copy_row(r, own.row(r));
      } else {
        values.for_each_nonzero(r, [&](size_t column, float value) {
          const std::uint64_t hash = mix(column + 1);
          own(r, hash / 2 % kMostColumns) += hash % 2 == 0 ? value : -value;
        });
      }
      normalize(own.row(r));
      scale(own.row(r), length);
      present(r, v) = length;
    }
    first += own.columns;
  }
  return all;
}

}  // namespace manywing
