#pragma once

#include "data/schema/schema.h"
#include "data/sources/derived_arrays.h"

namespace manywing {

/// The encoding's array with the columns that training had, in their order. They are matched by name where both sides
/// have names, and otherwise by position. A view of many columns may lack a few, whose cells are then missing.
SharedArray with_own_columns(const Split& split, const Encoding& encoding);

/// What to tell the user of how that reads the array.
Words column_warnings(const Split& split, const Encoding& encoding);

}  // namespace manywing
