#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace manywing {

/// What may stand between the tags of a list, the strongest first.
inline constexpr std::string_view kTagSeparators = "|;,";

/// Splits at `separator` and at any stronger one. Blanks are dropped, and so are the brackets and quotes of ['a', 'b'].
std::vector<std::string_view> tags_in(std::string_view cell, char separator);

/// How often each text occurs in a column.
using TextCounts = std::unordered_map<std::string, std::size_t>;

/// The separator by which a column shows itself to hold lists of tags, or else 0.
char find_tag_separator(const TextCounts& cells);

}  // namespace manywing
