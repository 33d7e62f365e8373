#pragma once

#include "tables/table.h"

namespace manywing {

/// Reads all cells, counts the rows, and describes each column by its values.
void survey_table(Table& table, const ReadOptions& options);

/// Describes a column of text, or of numbers as they would be written.
Column survey_cells(const Words& cells, Column::Kind kind);

/// Also a number that we refuse, such as "1,234.5" or "12%": taken for a category, it would be misread in silence.
bool looks_numeric(std::string_view cell);

/// The labels of a ranking such as "a>b=c>d", each with its place: 1, 2, 2 and 3.
std::vector<std::pair<std::string, int>> parse_ranking(std::string_view cell);

}  // namespace manywing
