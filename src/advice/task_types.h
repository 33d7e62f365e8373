#pragma once

#include "advice/advice.h"
#include "advice/profile.h"

namespace manywing {

/// Whole numbers with more values may well be a quantity.
inline constexpr size_t kFewClasses = 20;

/// Empty if the array cannot be predicted, or cannot be what the user says.
std::string task_type(const ArrayProfile& array, Wishes::Target target = Wishes::Target::kGuessed);

/// Texts or whole numbers under a name such as `class`, however seldom they repeat.
bool holds_class_codes(const ArrayProfile& array);

}  // namespace manywing
