#pragma once

#include "tables/table.h"

namespace manywing {

// Matrices whose values do not come row by row.

struct Entry {
  std::uint32_t row;
  std::uint32_t column;
  double value;
};

/// Entries in one place are summed. `ids`, if any, go into the column after the matrix's.
void put_entries(std::vector<Entry> entries, size_t rows, size_t columns, const Words& ids, CellSink& sink);

/// Rows and columns exchanged, and with them the header and a first column of names. It holds all values in memory
/// while it is read.
Table transposed(const Table& table);

}  // namespace manywing
