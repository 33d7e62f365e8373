#pragma once

#include "data/sources/array_source.h"

namespace manywing {

/// Makes the data file `out` with the arrays of a source's group `split`, or adds that split to it. Columns are put in
/// the order that the file has for them. It replaces no array, and on any error the file stays as it was.
void write_split(const ArraySource& source, const std::string& split, const std::filesystem::path& out);

}  // namespace manywing
