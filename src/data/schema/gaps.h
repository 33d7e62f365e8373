#pragma once

#include "core/rows.h"

namespace manywing {

// A missing cell is NaN as it is read and sent to its rank. Transforms and models see a 0, and the field's `gaps`.

/// Turns each NaN into a gap. Returns the marks: for each of the rising `marked` columns, a 1 where it is missing.
RowStore separate_gaps(OwnedInput& field, std::span<const std::int64_t> marked);

/// Gives each missing cell its column's value, or 0 if there are no `values`.
void fill_gaps(OwnedInput& field, std::span<const float> values);

/// Puts the marks after the field's own columns.
void append_marks(OwnedInput& field, const Rows& marks);

}  // namespace manywing
