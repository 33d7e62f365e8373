#pragma once

#include "advice/profile.h"

namespace manywing {

/// The type that an array's values suggest for a view. Empty if it cannot be one.
std::string view_type(const ArrayProfile& array);

/// Whether most of the columns that are not `excluded` have the same few whole numbers, such as 1 to 5. Any others,
/// such as an age, must have few enough values to be ordinal too.
bool holds_answers_on_a_scale(const ArrayProfile& array, const std::map<size_t, std::string>& excluded);

}  // namespace manywing
