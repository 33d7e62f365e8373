#pragma once

#include "data/sources/array_source.h"
#include "storage/hdf5_file.h"
#include "tables/sources.h"

namespace manywing {

/// Makes the data file `out`, or adds to it. It never replaces an array, and on any error the file stays as it was.
/// Returns a table of what was added.
std::string import_files(const ImportRequest& request, const std::filesystem::path& out, Format format = kDataFormat);

/// The same arrays in memory, without splits, for a model to find its columns in.
std::shared_ptr<const ArraySource> read_files(const ImportRequest& request);

}  // namespace manywing
