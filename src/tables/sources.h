#pragma once

#include "tables/table.h"

namespace manywing {

struct ImportRequest {
  Words sources;       ///< each "[NAME=]FILE[:VARIABLE][:COLUMNS]"
  std::string split;   ///< empty to tell from the files' names
  std::string format;  ///< empty to tell from each file
  Words transposed;
  Words skipped_lines;  ///< as the user wrote those of `options`
  ReadOptions options;
};

/// A table whose parts have their final names.
struct Source {
  Table table;
  std::string split;
  bool has_chosen_columns = false;  ///< whether the user named them
};

/// The split of each source. `usual` is that of files which neither the request nor their names give one.
Words splits_of_sources(const ImportRequest& request, const std::string& usual);

/// Opens what the user named, the training rows first, which then settle the columns of the others.
/// `filled_splits` have rows already.
std::vector<Source> open_sources(const ImportRequest& request, const Words& splits, const Words& filled_splits);

/// The file that "[NAME=]FILE[:PART]" names.
std::string file_of_source(const std::string& source);

}  // namespace manywing
