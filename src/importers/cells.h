#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

namespace manywing {

/// Also 1 for "true" and 0 for "false", in any case.
std::optional<double> parse_number(std::string_view cell, bool decimal_comma = false);

/// Whether it is empty, or one of the usual marks such as "?" and "NA".
bool is_missing(std::string_view cell);

/// NaN for a missing value. Refuses any other text.
double number_or_missing(std::string_view cell, bool decimal_comma);

/// The labels of a ranking such as "a>b=c>d", each with its place: 1, 2, 2 and 3.
std::vector<std::pair<std::string, int>> parse_ranking(std::string_view cell);

}  // namespace manywing
