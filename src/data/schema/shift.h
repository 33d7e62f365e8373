#pragma once

#include "data/schema/schema.h"

namespace manywing {

/// How some new rows are grossly unlike the training rows, as when they are in other units.
struct Shift {
  std::string description;  ///< a sentence, with the view or the column and both ranges
  bool is_general = true;   ///< false if most of the rows are ordinary
};

/// `sample` has present rows of a view whose ranges are known, as a FieldReader gives them. docs/method.md has the
/// rules.
std::optional<Shift> find_shift(const Encoding& view, const Rows& sample);

}  // namespace manywing
