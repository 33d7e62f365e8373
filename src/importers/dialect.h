#pragma once

#include "importers/table.h"

namespace manywing {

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
