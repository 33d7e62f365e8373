#pragma once

#include "importers/records.h"
#include "importers/table.h"

namespace manywing {

using Record = std::vector<std::string>;
using Records = std::vector<Record>;

/// The first rows of a file that have any cell. With `padded`, the empty cells at the end of a row are kept.
Records read_sample(const std::string& path, char delimiter, std::size_t enough_cells, bool padded = false);
/// The commonest number of cells; among equals the larger.
std::size_t usual_width(const Records& records);

/// The separator that gives a first row with the `wanted` headings, or else leaves the largest share of numbers.
char choose_delimiter(const std::string& path, const std::vector<ArrayForm>& wanted);
/// The one that --delimiter names.
char given_delimiter(const std::string& name);

/// How a delimited text file is written.
struct Dialect {
  char delimiter = ',';
  bool has_decimal_comma = false;
  size_t records_above = 0;         ///< titles, comments and the header
  std::vector<std::string> header;  ///< empty if there is none
  bool header_counts = false;       ///< whether that is 0, 1, 2 and so on
  std::vector<Table::Kind> kinds;
  std::vector<std::vector<std::string>> sample;  ///< the first rows of data
};

/// Tells it from the start of the file, as far as `options` leave it open. Refuses what could be read in two ways.
Dialect detect_dialect(const std::string& path, const ReadOptions& options);

}  // namespace manywing
