#pragma once

#include "tables/table.h"

namespace manywing {

/// Whether its place or its name lets a column be the ids, if its values do too.
bool may_be_ids(const Table& table, size_t column);

/// Of a surveyed table: the column that the user or the training rows name, or else the likeliest by its name and
/// values.
std::optional<size_t> find_ids(const Table& table, const ReadOptions& options);

/// Makes parts of the columns that are in none: one of the ids, one of each column of labels, text or rankings, and one
/// of all other columns together.
void arrange(Table& table, const Warn& note);

}  // namespace manywing
