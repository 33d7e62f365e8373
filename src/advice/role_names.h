#pragma once

#include "advice/profile.h"

namespace manywing {

// What the names of arrays and columns suggest about their roles.

std::string last_name(const ArrayProfile& array);
/// Without slashes, or the mark of the split.
std::string flat_name(const std::string& path);

/// By its name, or because it holds rankings.
bool looks_like_labels(const ArrayProfile& array);
/// A column `category` is as often an input, so it is the label only where nothing else could be.
bool is_named_category(const ArrayProfile& array);
/// Whether its name says that its values are classes, whatever they look like.
bool is_named_class(const ArrayProfile& array);

/// Whether a column of this name says whom or what each row is of, as `patient_id` and `donor` do.
bool names_subjects(const std::string& heading);
/// Those of them whose rows are repeated measurements, such as `patient` or `USUBJID`, and not `store_id`.
bool names_individuals(const std::string& heading);

}  // namespace manywing
