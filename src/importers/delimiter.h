#pragma once

#include "importers/records.h"

namespace manywing {

using Record = std::vector<std::string>;
using Records = std::vector<Record>;

/// The first rows of a file that have any cell. With `padded`, the empty cells at the end of a row are kept.
Records read_sample(const std::string& path, char delimiter, std::size_t enough_cells, bool padded = false);
/// The commonest number of cells; among equals the larger.
std::size_t usual_width(const Records& records);

/// The separator that leaves the largest share of numbers.
char choose_delimiter(const std::string& path);
/// The one that --delimiter names.
char given_delimiter(const std::string& name);

}  // namespace manywing
