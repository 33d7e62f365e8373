#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/unicode.h"

namespace manywing {

/// Of ASCII letters only.
std::string lower(std::string_view text);

/// Without the blanks, tabs and carriage returns around it.
inline std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string> split_at(std::string_view text, char separator);

/// Users' text with '?' for each control character and for what is not UTF-8, so that it can neither steer a terminal
/// nor end a comment.
std::string printable(std::string_view text);

/// Users' text as one cell of a CSV file. What a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_cell(std::string_view text);
/// The text that `csv_cell` was given, from its cell without the quotes.
std::string_view without_formula_escape(std::string_view cell);

/// Such as "1 view" or "2 views".
std::string counted(std::size_t count, std::string_view noun);

/// Lines of cells, each column as wide as its widest. The cells are made printable.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

/// A cell for a message: short, printable and in quotes.
std::string shown(std::string_view cell);
/// The first few in that way, and how many more there are.
std::string shown(const std::vector<std::string>& cells);

/// Such as "1.4 GB" or "320 MB".
std::string format_bytes(double bytes);

}  // namespace manywing
