#include "core/cells.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/text.h"

namespace manywing {

std::optional<double> parse_number(std::string_view cell, char mark) {
  if (mark != '.') {
    if (cell.find('.') != std::string_view::npos) return std::nullopt;
    std::string with_point(cell);
    std::ranges::replace(with_point, mark, '.');
    return parse_number(with_point);
  }
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error == std::errc() && end == cell.data() + cell.size() && !std::isnan(value)) return value;
  if (constexpr std::string_view kMinus = "\u2212"; cell.starts_with(kMinus))
    return parse_number("-" + std::string(cell.substr(kMinus.size())));
  const std::string word = cell.size() <= std::string_view("false").size() ? lower(cell) : "";
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

bool is_missing_text(std::string_view cell) {
  constexpr std::array<std::string_view, 12> kMarks{"",     "?",    "\\N", "NA",  "N/A",  "n/a",
                                                    "#N/A", "<NA>", "NaN", "nan", "NULL", "null"};
  return cell.size() <= 4 && std::ranges::count(kMarks, cell) > 0;
}

bool is_missing_number(std::string_view cell) {
  constexpr std::array<std::string_view, 11> kMarks{"",     "?",   "\\n",  "na",   "n/a", "#n/a",
                                                    "<na>", "nan", "-nan", "null", "none"};
  return cell.size() <= 4 && std::ranges::count(kMarks, lower(cell)) > 0;
}

double with_digits_of_float(float value) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific).ptr;
  double shortest = 0;
  std::from_chars(digits.begin(), end, shortest);
  return shortest;
}

bool float_keeps_digits(double value) {
  if (std::abs(value) > std::numeric_limits<float>::max()) return false;
  const auto near = static_cast<float>(value);
  // Whole numbers may be classes or ids, which must stay exact.
  if (value == std::floor(value)) return near == value;
  return with_digits_of_float(near) == value;
}

}  // namespace manywing
