#pragma once

#include "advice/profile.h"

namespace manywing {

/// How an array gives a label away.
struct Leaks {
  bool is_copy = false;  ///< the array as a whole only renames the label
  /// Columns that do so, alone or as its one-hot form, or that are a number's linear image.
  std::vector<size_t> copies;
  std::vector<size_t> deciding;  ///< other columns, of which each value comes with one label only
};

/// Compares them in the rows of `split` that have both.
Leaks find_leaks(const Dataset& data, const std::string& split, const ArrayProfile& array, const ArrayProfile& label);

}  // namespace manywing
