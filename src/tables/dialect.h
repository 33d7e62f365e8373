#pragma once

#include "tables/table.h"

namespace manywing {

/// How a delimited text file is written.
struct Dialect {
  char delimiter = ',';
  char decimal_mark = '.';
  size_t width = 0;
  size_t records_above = 0;  ///< titles, comments and the header, with any empty rows between them
  Words header;              ///< empty if there is none
};

/// Tells it from the start of the file, as far as `options` leave it open. Refuses what could be read in two ways.
Dialect detect_dialect(const std::string& path, const ReadOptions& options);

/// Whether a line starts with "# " or "##", and is no row that has lost some cells.
bool is_comment(RowCells cells, const Dialect& dialect);

enum class FirstRow : std::uint8_t { kHeader, kData, kUnclear };
/// By how the first of these rows differs from the others. All have the same number of cells.
FirstRow judge_first_row(std::span<const Words> rows, const std::vector<ArrayForm>& known);

/// Whether a row's numbers are 0, 1, 2..., perhaps starting again, or 1, 2, 3..., as pandas and R name columns.
bool counts_columns(const Words& row);

}  // namespace manywing
