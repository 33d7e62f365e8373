#pragma once

#include "core/random.h"
#include "core/rows.h"

namespace manywing {

// What an agreement task is given. Its "embedding" is those of the two parts of each row, side by side, and its target
// is a Likeness.

inline constexpr size_t kParts = 2;

/// Deals each row's views at random into two parts, neither of them empty. A row with one view has it in both.
/// So do some of the others with all of theirs, or else the model would lose all that only one view knows.
class Dealer {
 public:
  Dealer(size_t views, size_t most_rows) : present_(views, most_rows), draws_(views) {}

  /// Marks the views that are not in `part` as absent. The marks are valid until the next call.
  void keep_part(size_t part, Noise noise, std::span<Input> views);

 private:
  Matrix present_;  ///< [views x rows]
  std::vector<std::pair<float, size_t>> draws_;
};

/// What is needed to tell which rows are alike: each view, scaled so that its squared length is its weight, and then
/// those lengths. An absent view has zeros.
class Likeness {
 public:
  Likeness(std::span<const size_t> view_widths, size_t most_rows);
  static size_t columns(std::span<const size_t> view_widths);

  /// Valid until the next call.
  ConstWindow of(std::span<const Input> views);

 private:
  /// A wider view is folded into so many columns, with random signs. That keeps its cosines to about 0.03.
  static constexpr size_t kMostColumns = 1024;
  /// A narrower view weighs less, because its cosines are large by chance, and would choose the neighbours alone.
  static constexpr size_t kColumnsForFullWeight = 10;

  Matrix values_;
};

}  // namespace manywing
