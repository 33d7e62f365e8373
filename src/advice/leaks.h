#pragma once

#include "advice/known_labels.h"

namespace manywing {

/// How an array gives a label away. A copy may be wrong in a few rows.
struct Leaks {
  bool is_copy = false;  ///< the array as a whole only renames the label
  /// Columns that do so, alone or as its one-hot form, or that are a number's linear image.
  std::vector<size_t> copies;
  std::vector<size_t> deciding;  ///< other columns, of which each value comes with one label only
};

Leaks find_leaks(const KnownLabels& labels, const ArrayProfile& array);

/// Whether the rows that have the same value in an array of one column share their label, but for a few, and the column
/// is no mere copy of a class.
bool shares_labels(const KnownLabels& labels, const std::string& array);

}  // namespace manywing
