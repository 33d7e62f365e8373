#pragma once

#include "data/sources/array_source.h"
#include "data/sources/derived_arrays.h"
#include "storage/node.h"

namespace manywing {

/// The arrays of an AnnData, MuData or 10x Genomics file, each with a row for each cell. Null for any other file.
std::shared_ptr<const ArraySource> single_cell_source(const Node& root);

/// An element of AnnData, as its `encoding-type` says: an array, a sparse matrix, a categorical or nullable column, or
/// the numeric columns of a data frame.
SharedArray open_element(const Node& parent, const std::string& name);
/// The names of a data frame's rows.
SharedArray open_index(const Node& frame);

}  // namespace manywing
