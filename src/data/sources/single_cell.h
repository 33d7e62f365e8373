#pragma once

#include "data/sources/array_source.h"
#include "data/sources/derived_arrays.h"
#include "storage/node.h"

namespace manywing {

/// The arrays of an AnnData, MuData or 10x Genomics file, each with a row for each cell. Null for any other file.
std::shared_ptr<const ArraySource> single_cell_source(const Node& root);

// The rules for cells that hold in memory too.

/// The column of `var` that has a second name for each gene, if any.
std::optional<std::string> synonym_column(const Words& columns);
/// Refuses a MuData whose `axis` says that its modalities are samples.
void require_shared_cells(const std::string& where, std::int64_t axis, size_t modalities);
/// The row that a modality has for each of `all` cells, or kNowhere. They go by their names, which also holds where
/// MuData's own map has gone stale.
std::vector<size_t> rows_of_cells(const Words& all, const Words& own, const std::string& modality);

/// An element of AnnData, as its `encoding-type` says: an array, a sparse matrix, a categorical or nullable column, or
/// the numeric columns of a data frame.
SharedArray open_element(const Node& parent, const std::string& name);
/// The names of a data frame's rows.
SharedArray open_index(const Node& frame);

}  // namespace manywing
