#pragma once

#include "importers/table.h"
#include "storage/node.h"

namespace manywing {

struct ImportRequest {
  std::vector<std::string> sources;  ///< each "[NAME=]FILE[:VARIABLE][:COLUMNS]"
  std::string split;                 ///< empty to tell from the files' names
  std::string format;                ///< empty to tell from each file
  std::vector<std::string> transposed;
  ReadOptions options;
};

/// A table, and the named arrays to make of it.
struct Source {
  Table table;
  std::string split;                ///< empty for the top of the file
  bool has_chosen_columns = false;  ///< whether the user named them
};

/// Opens what the user named, and settles each array's name, split and orientation. `root` is the file to add to.
std::vector<Source> open_sources(const ImportRequest& request, const Node& root);

/// The file that "[NAME=]FILE[:PART]" names.
std::string file_of_source(const std::string& source);

/// The sources with the arrays that a model wants, and their ids, in place of those that they would make by themselves.
std::vector<Source> shape_sources(const std::vector<Source>& sources, const ReadOptions& options);

/// The groups at the top of a data file that are splits.
std::vector<std::string> splits_of(const Node& root);

}  // namespace manywing
