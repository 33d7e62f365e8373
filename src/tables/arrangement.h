#pragma once

#include "tables/table.h"

namespace manywing {

/// Whether its place or its name lets a column be the ids, if its values do too.
bool may_be_ids(const Table& table, size_t column);

/// Finds the ids of a surveyed table, and makes parts of the columns that are in none: one of the ids, one of each
/// column of labels, text or rankings, and one of all other columns together.
void arrange(Table& table, const ReadOptions& options);

}  // namespace manywing
