#include "importers/cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/errors.h"
#include "core/text.h"

namespace manywing {

std::optional<double> parse_number(std::string_view cell, bool decimal_comma) {
  std::array<char, 64> respelled;  // Clearing it for every cell would be slow.
  if (cell.starts_with('+')) cell.remove_prefix(1);
  if (decimal_comma) {
    if (cell.size() > respelled.size() || cell.find('.') != std::string_view::npos) return std::nullopt;
    std::ranges::replace_copy(cell, respelled.begin(), ',', '.');
    cell = {respelled.data(), cell.size()};
  }
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error == std::errc() && end == cell.data() + cell.size()) return value;
  const std::string word = lower(cell);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 7> kMarks{"", "?", "na", "n/a", "#n/a", "nan", "null"};
  return cell.size() <= 4 && std::ranges::count(kMarks, lower(cell)) > 0;
}

double number_or_missing(std::string_view cell, bool decimal_comma) {
  // Nearly every cell of a large file ends here.
  double plain = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), plain);
  if (!decimal_comma && error == std::errc() && end == cell.data() + cell.size()) return plain;
  if (const auto value = parse_number(cell, decimal_comma)) return *value;
  if (is_missing(cell)) return std::nan("");
  const bool has_other_mark = cell.find(decimal_comma ? '.' : ',') != std::string_view::npos;
  refuse("{} is not a number. {}", shown(cell),
         has_other_mark ? "Give the decimal mark with --decimal, and write numbers without thousands marks."
                        : "Mend it, or give --text COLUMN if the column holds categories.");
}

std::vector<std::pair<std::string, int>> parse_ranking(std::string_view cell) {
  std::vector<std::pair<std::string, int>> places;
  int place = 0;
  for (const std::string& tied : split_at(cell, '>')) {
    ++place;
    for (const std::string& label : split_at(tied, '=')) {
      const std::string name(trimmed(label));
      if (name.empty() || std::ranges::count(places, name, &std::pair<std::string, int>::first) > 0) {
        refuse(
            "{} is not a ranking such as a>b=c: a label is empty or comes twice. Give --text COLUMN if it is plain "
            "text.",
            shown(cell));
      }
      places.emplace_back(name, place);
    }
  }
  return places;
}

}  // namespace manywing
