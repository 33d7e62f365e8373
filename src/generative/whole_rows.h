#pragma once

#include "data/schema/schema.h"

namespace manywing {

/// The total of a row of counts, and 1 for any other row. Nothing if the row is absent, or has a cell that is missing
/// or of a category that training never saw.
std::optional<float> total_of_whole_row(const Encoding& view, const Input& rows, size_t r);

/// What up to some thousands of a split's whole rows are like.
struct RowSummary {
  std::vector<double> means;  ///< of the columns
  std::vector<float> totals;  ///< of the rows
};
RowSummary summarize_whole_rows(const Encoding& view, const Split& split);

}  // namespace manywing
