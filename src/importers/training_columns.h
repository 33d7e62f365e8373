#pragma once

#include <set>

#include "importers/table.h"
#include "storage/node.h"

namespace manywing {

/// What the training rows have settled about columns, by their headings. A few rows of another split could suggest
/// something else.
struct TrainingColumns {
  /// From the training tables of this import, and from the data file.
  TrainingColumns(const std::vector<Table>& tables, const Node& root);

  std::set<std::string> texts;
  std::set<std::string> values;  ///< all but the ids
};

}  // namespace manywing
