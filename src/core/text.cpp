#include "core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

namespace manywing {

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return result;
}

std::string csv_cell(std::string_view text) {
  double number = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size();
  const bool is_formula = !is_number && (trimmed(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0);
  if (!is_formula && text.find_first_of(",;\"\t\r\n") == std::string_view::npos) return std::string(text);
  std::string cell = is_formula ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  const auto width_of = [](const std::string& cell) {
    return static_cast<std::size_t>(std::ranges::count_if(cell, [](char byte) { return (byte & 0xc0) != 0x80; }));
  };
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], width_of(row[c]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      text.append(printable(row[c])).append(c + 1 < row.size() ? widths[c] + 2 - width_of(row[c]) : 0, ' ');
    }
    text += '\n';
  }
  return text;
}

bool is_id_name(std::string_view name) {
  return std::set<std::string>{"id", "ids", "index", "unnamed: 0", "name", "filename", "file"}.contains(lower(name));
}

bool is_label_name(std::string_view name) {
  return std::set<std::string>{"class",    "classes",  "label", "labels", "target", "targets",
                               "category", "concepts", "y",     "gt",     "gnd",    "truth"}
      .contains(lower(name));
}

}  // namespace manywing
