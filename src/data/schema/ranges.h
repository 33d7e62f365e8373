#pragma once

#include <array>

#include "core/rows.h"

namespace manywing {

/// What the training rows of a view of numbers held, before any transform. docs/method.md has the rules that use it.
struct Ranges {
  /// A view with no more columns is taken for a table, each of whose columns has a unit of its own.
  static constexpr size_t kMostTableColumns = 1000;
  /// Fewer values than these say nothing of what is usual.
  static constexpr size_t kFewestValues = 20;
  /// A value is a stray if it lies so many times the width of its column's range outside that range.
  static constexpr double kStrayReach = 3;
  static constexpr double kLongReach = 100;

  // The settings decide these two, so they are not stored.
  double reach = 10;  ///< as kStrayReach, for a wild cell
  bool are_counts = false;

  /// Of each column, without a few strays. The columns of a wide view that keeps its zeros share one range. Empty if
  /// nothing is known, as in a model of an earlier version.
  std::vector<float> lowest, highest;

  // The rest is from a sample of the rows, and leaves out zeros. "Usual" is from the first to the last percentile.

  /// For each column of a table: its usual values, the first percentile of their magnitudes, and the median of those.
  /// All are 0 where the sample had too few.
  std::vector<float> usual_low, usual_high, small, typical;
  /// The two ends of the usual values of each number of a RowShape. Empty if the sample had too few.
  std::vector<float> peaks, totals, contrasts, fractions;

  bool is_known() const { return !lowest.empty(); }
  bool saw_whole_numbers() const { return !fractions.empty() && fractions[1] < 0.1; }
  bool saw_fractions() const { return !fractions.empty() && fractions[0] > 0.5; }
  /// Whether the settings say so, or the view has many columns of whole numbers that are never negative.
  bool saw_counts(size_t columns) const {
    return are_counts || (columns >= 100 && saw_whole_numbers() && std::ranges::min(lowest) >= 0);
  }
};

/// The arrays of a Ranges, by their names in a model's file.
inline constexpr auto kRangeArrays =
    std::to_array<std::pair<const char*, std::vector<float> Ranges::*>>({{"lowest", &Ranges::lowest},
                                                                         {"highest", &Ranges::highest},
                                                                         {"usual_low", &Ranges::usual_low},
                                                                         {"usual_high", &Ranges::usual_high},
                                                                         {"small", &Ranges::small},
                                                                         {"typical", &Ranges::typical},
                                                                         {"peaks", &Ranges::peaks},
                                                                         {"totals", &Ranges::totals},
                                                                         {"contrasts", &Ranges::contrasts},
                                                                         {"fractions", &Ranges::fractions}});

struct Encoding;

/// Finds the cells that lie far outside their column's range, and replaces them. Such a cell becomes missing. If the
/// view takes no missing cells, or the column never varied, it gets the nearest value that training saw.
class WildCells {
 public:
  /// For a view whose ranges are known.
  explicit WildCells(const Encoding& view);
  WildCells(const Encoding& view, double reach);

  /// For each column, or one for all: the values that are not wild, and what replaces those below and above them.
  struct Bounds {
    std::vector<float> lower, upper, if_below, if_above;
  };
  const Bounds& bounds() const { return bounds_; }

  bool is_wild(size_t column, float value) const {
    return value < bounds_.lower[place(column)] || value > bounds_.upper[place(column)];
  }
  /// Whether training saw more than one value.
  bool has_varied(size_t column) const { return bounds_.if_below[place(column)] != bounds_.if_above[place(column)]; }

  /// Calls `visit(place among the row's stored values, column)` for the wild cells of one row.
  template <class Visit>
  void for_each(const Rows& rows, size_t r, const Visit& visit) const {
    const std::span values = rows.values(r);
    const std::span indices = rows.indices(r);
    if (!rows.is_sparse() && !has_any(values)) return;
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t column = indices.empty() ? i : indices[i];
      if (is_wild(column, values[i])) visit(i, column);
    }
  }

  /// Missing cells must still be NaN. A row of which nothing is left becomes absent.
  void replace(OwnedInput& field) const;

 private:
  size_t place(size_t column) const { return bounds_.lower.size() == 1 ? 0 : column; }
  bool has_any(std::span<const float> dense_row) const;

  Bounds bounds_;
};

/// What tells of the units of a whole row. It is of the known values that are neither 0 nor wild.
struct RowShape {
  float peak = 0;      ///< the largest magnitude
  float total = 0;     ///< the sum of the magnitudes
  float fraction = 0;  ///< the share of the values that are not whole
  float negative = 0;  ///< the part of `total` that is below 0
  size_t values = 0;
  size_t wild_cells = 0;
  bool lacks_cells = false;  ///< any in a table, or else a tenth

  RowShape(const Rows& rows, size_t r, const WildCells& wild);
  /// The peak over the mean magnitude. No factor changes it, but a logarithm does.
  float contrast() const { return values == 0 ? 1 : peak / total * static_cast<float>(values); }
  /// Whether the row has enough values for these numbers to mean something.
  bool is_telling() const { return values + wild_cells >= 5; }
};

/// The value that a `share` of the others do not exceed. It reorders them.
float quantile_of(std::span<float> values, double share);

}  // namespace manywing
