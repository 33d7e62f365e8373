#pragma once

#include "advice/profile.h"

namespace manywing {

/// The rows of the first split that are no test rows, whichever of the `groupings` holds those out. An empty one stands
/// for single rows. `overrides` are those that training will get.
Split rows_to_look_at(const Dataset& anchored, const FileProfile& file, const Words& groupings, const Words& overrides);

/// Whether each selected row is present by an array's mask.
std::vector<bool> present_by_mask(const Split& rows, const ArrayProfile& array);

/// A sample of the rows that have a label, in the order of the file. Equal labels have the same number.
struct KnownLabels {
  KnownLabels(const Split& among, const ArrayProfile& label, bool are_quantities);

  /// Whether the rows come class by class, or in the order of a quantity.
  bool are_sorted() const;
  /// Whether some stretches of the rows have other labels than the rest, beyond chance.
  bool drift() const;

  Split rows;
  std::vector<std::uint32_t> numbers;  ///< of each row
  std::vector<double> values;          ///< of each number. They mean something only if they `are_numbers`
  bool are_numbers;
  bool is_quantity;
  bool is_one_class;  ///< in each row, and in one column
};

}  // namespace manywing
