#pragma once

#include "storage/node.h"
#include "tables/joining.h"

namespace manywing {

// What a data file has before an import, and how new arrays are made to agree with that.

inline std::string path_of(const std::string& split, const std::string& name) {
  return split.empty() ? name : split + "/" + name;
}

/// The groups at the top that are splits, or else "" if the file has its arrays there.
Words filled_splits(const Node& root);

/// The ids of the training rows, and `with_values` all their arrays.
std::vector<ArrayForm> known_arrays(const Node& root, bool with_values);

/// The rows that a split has, with the ids that those of `table` are to be joined to.
std::optional<RowList> stored_rows(const Node& root, const std::string& split, const Table& table);

/// Gives each array the columns that it has in the other splits, and leaves empty ones out of the training rows. If the
/// source `is_alone` in a new split, its numbers get the name of the one training array that is as wide.
void fit_to_other_splits(Source& source, bool is_alone, const Node& root, const Warn& note);

/// The names of the columns and classes of the new array at `path`, unless the file has them.
void write_names(const Table& table, const Table::Part& part, const Node& root, const std::string& path);

void require_form_of_other_splits(const Array& array, const std::string& source, const Node& root,
                                  const std::string& name);

void warn_of_shared_ids(const Node& root, const Warn& note);

}  // namespace manywing
