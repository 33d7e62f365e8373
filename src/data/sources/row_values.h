#pragma once

#include <functional>

#include "data/sources/dataset.h"

namespace manywing {

// Comparing the rows of any array by their values, be those numbers or texts, dense or sparse.

/// A cell that is not 0. A text stands as its hash, and a missing cell is NaN.
struct CellValue {
  std::uint32_t column;
  double value;
};

/// Calls `visit(index, cells)` for each selected row, unless all its cells are missing.
void for_each_known_row(const Split& rows, const std::string& array,
                        const std::function<void(size_t, std::span<const CellValue>)>& visit);

/// One number for a whole row: the value of a sole column, or else a hash. NaN if a cell is missing.
double summary_of_row(std::span<const CellValue> cells, size_t columns);

/// Rows with the same values have the same number. The numbers rise in the order in which they first come, so they do
/// not depend on how the values are written.
struct RowNumbering {
  /// Each NaN gets a number of its own.
  explicit RowNumbering(std::span<const double> summaries);

  std::vector<std::uint32_t> of_row;
  size_t count = 0;
};

}  // namespace manywing
