#pragma once

#include "data/schema/block_reader.h"

namespace manywing {

inline constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();

// The imputer works on a view's own cells, and not on what the transforms make of them.

/// The views as the imputer reads them: any cell may be missing, nothing is transformed, and no gap is a category.
std::vector<Encoding> plain_views(const Schema& schema);

/// Some rows of such a view, dense, with NaN where nothing is known. Categories are one-hot. An infinite bound is not
/// known. Places are turned round, so that the last is 1 and comes next to the 0 of the unranked.
Matrix cells_of(const Encoding& view, const Input& rows);
/// The same for each view.
std::vector<Matrix> cells_of(std::span<const Encoding> views, std::span<const Input> rows);

/// How many rows to have as dense cells at a time.
size_t cell_block_rows(std::span<const Encoding> views);

/// Calls `visit` with the cells of one block of the rows after another.
void for_each_cell_block(const Encoding& view, const Input& rows, const std::function<void(const Matrix&)>& visit);

}  // namespace manywing
