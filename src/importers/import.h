#pragma once

#include "importers/sources.h"

namespace manywing {

/// Makes the data file `out`, or adds to it. It never replaces an array, and on any error the file stays as it was.
/// Returns a table of what was added.
std::string import_files(const ImportRequest& request, const std::filesystem::path& out);

}  // namespace manywing
