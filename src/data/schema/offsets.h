#pragma once

#include "data/schema/schema.h"
#include "data/sources/derived_arrays.h"

namespace manywing {

// Float32 keeps seven digits, so it loses the differences within a column that lies far from 0, such as the seconds of
// one hour since 1970. Such a column has an offset, which is subtracted in float64 as it is read, and added to answers.

/// One for each column, from the first selected rows. None if no column needs one, or if the transforms care where 0
/// is.
std::vector<double> find_offsets(const Encoding& encoding, const Array& array, const Split& split);

/// The array's `read` gives its values less those offsets.
SharedArray less_offsets(SharedArray array, std::span<const double> offsets);

/// `rows` are row-major.
void add_offsets(std::span<const double> offsets, std::span<double> rows);

}  // namespace manywing
