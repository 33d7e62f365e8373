#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/errors.h"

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
  const auto is_beyond_ascii = [](unsigned char letter) { return letter >= 0x80; };
  if (std::ranges::any_of(result, is_beyond_ascii) && !is_utf8(result))
    std::ranges::replace_if(result, is_beyond_ascii, '?');
  return result;
}

namespace {

bool is_letter_or_digit(unsigned char byte) { return std::isalnum(byte) != 0; }

/// Such as A1 or XFD100.
bool is_cell_reference(std::string_view text) {
  const auto is_letter = [](unsigned char byte) { return std::isalpha(byte) != 0; };
  const auto letters = static_cast<size_t>(std::ranges::find_if_not(text, is_letter) - text.begin());
  return letters >= 1 && letters <= 3 && letters < text.size() &&
         text.find_first_not_of("0123456789", letters) == std::string_view::npos;
}

/// Whether a spreadsheet would calculate it or call something. It leaves a bare sign, a number and @name as they are.
bool is_formula(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  if (text.size() < 2 || text.find_first_of("=+-@") != 0) return false;
  const std::string_view rest = trimmed(text.substr(1));
  if (text[0] == '=' || rest.find_first_of("(|!") != std::string_view::npos) return true;
  double number = 0;
  const char* end = rest.data() + rest.size();
  if (text[0] == '@' || std::from_chars(rest.data(), end, number).ptr == end) return false;
  const bool has_operator = rest.find_first_of("+-*/^&=<>:$") != std::string_view::npos;
  return is_cell_reference(rest) || (has_operator && std::ranges::any_of(rest, is_letter_or_digit));
}

/// A formula that has apostrophes of its own gets one more too, so that taking one away always gives the text back.
bool needs_apostrophe(std::string_view text) {
  return is_formula(text.substr(std::min(text.size(), text.find_first_not_of('\''))));
}

}  // namespace

std::string_view without_formula_escape(std::string_view cell) {
  return cell.starts_with('\'') && needs_apostrophe(cell) ? cell.substr(1) : cell;
}

std::string csv_cell(std::string_view text) {
  const bool is_escaped = needs_apostrophe(text);
  const bool needs_quotes =
      text.find_first_of(",;\"\t\r\n") != std::string_view::npos || trimmed(text) != text || text.starts_with('#');
  if (!is_escaped && !needs_quotes) return std::string(text);
  std::string cell = is_escaped ? "\"'" : "\"";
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

std::string shown(std::string_view cell) {
  constexpr size_t kLongest = 40;
  size_t length = std::min(cell.size(), kLongest);
  while (length > 0 && length < cell.size() && (cell[length] & 0xc0) == 0x80) --length;
  return fmt::format("\"{}{}\"", printable(cell.substr(0, length)), length < cell.size() ? "..." : "");
}

std::string shown(const std::vector<std::string>& cells) {
  constexpr size_t kMostShown = 5;
  std::vector<std::string> first;
  for (size_t i = 0; i < std::min(cells.size(), kMostShown); ++i) first.push_back(shown(cells[i]));
  return join(first) + (cells.size() > kMostShown ? fmt::format(" and {} more", cells.size() - kMostShown) : "");
}

std::string format_bytes(double bytes) {
  if (bytes >= 1e9) return fmt::format("{:.1f} GB", bytes / 1e9);
  return bytes >= 1e6 ? fmt::format("{:.0f} MB", bytes / 1e6) : fmt::format("{:.1f} kB", bytes / 1e3);
}

}  // namespace manywing
