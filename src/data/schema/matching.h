#pragma once

#include "core/errors.h"
#include "core/names.h"
#include "data/schema/schema.h"
#include "data/sources/derived_arrays.h"

namespace manywing {

// The one place where a model's schema meets the arrays and the columns of a data set.

/// The places of the columns that `exclude` leaves. A column without a heading is called "#0", "#1" and so on.
std::vector<size_t> columns_kept(const Encoding& encoding, const Array& array, const Words& headings);

/// The array as the encoding had it in training: the same columns in the same order, and coded text as its numbers.
/// Columns are matched by name where both sides have names, and otherwise by position.
SharedArray open_matched(const Split& split, const Encoding& encoding);

/// Null if the encoding names none or the split lacks it, and then every row is present. A stored model may name the
/// mask NAME_mask in place of taking missing cells. Data without it gets what that meant: 0 where a cell is missing.
SharedArray open_mask(const Split& split, const Encoding& encoding);

/// All that it reads, for `find_arrays`. New data must offer the views that are in use, and if `to_measure`, what they
/// are measured against. It may offer their masks.
std::vector<ArrayForm> arrays_of_model(const Schema& schema, const std::string& relevance, bool to_measure);

}  // namespace manywing
