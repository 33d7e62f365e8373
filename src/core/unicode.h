#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace manywing {

bool is_utf8(std::string_view text);

// These leave a text as it is if it is not UTF-8.

/// In the one form that Unicode composes its accents to (NFC), so that texts which look the same are equal.
std::string composed(std::string_view text);
/// Composed, and without letter case.
std::string folded(std::string_view text);

/// The runs of letters and digits, without case, and with ligatures and wide forms spelled plainly. A symbol such as an
/// emoji is a word by itself. So is each of the `marks`. A byte that is not UTF-8 is taken for a letter.
std::vector<std::string> words_in(std::string_view text, std::string_view marks = "");

}  // namespace manywing
