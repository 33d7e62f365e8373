#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace manywing {

// What the text of one cell means.

/// A number that is written plainly, such as -12.5, with at most 15 digits.
struct PlainNumber {
  std::int64_t digits = 0;  ///< without the sign and the mark
  bool has_mark = false;
  double value = 0;
};

/// Nearly every cell of a large table is one, and this takes a third of the time of std::from_chars. Both round alike,
/// because the digits and the power of ten are exact in a double.
inline std::optional<PlainNumber> parse_plain_number(std::string_view cell, char mark) {
  static constexpr std::array<double, 16> kPowers{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (cell.empty()) return std::nullopt;
  const std::size_t sign = cell[0] == '-' ? 1 : 0;
  if (cell.size() == sign || cell.size() - sign >= kPowers.size()) return std::nullopt;
  PlainNumber number;
  std::size_t decimals = 0;
  for (std::size_t i = sign; i < cell.size(); ++i) {
    if (const unsigned digit = static_cast<unsigned char>(cell[i]) - unsigned{'0'}; digit < 10) {
      number.digits = 10 * number.digits + digit;
      continue;
    }
    if (cell[i] != mark || number.has_mark || cell.size() - sign == 1) return std::nullopt;
    number.has_mark = true;
    decimals = cell.size() - i - 1;
  }
  number.value = (1 - 2 * static_cast<double>(sign)) * static_cast<double>(number.digits) / kPowers[decimals];
  return number;
}

/// Also 1 for "true" and 0 for "false", in any case. "NaN" is no number.
std::optional<double> parse_number(std::string_view cell, char mark = '.');

/// Whether it is empty, or one of the usual marks such as "?" and "NA".
bool is_missing_text(std::string_view cell);
/// Among numbers, those marks count in any case, and so does "None".
bool is_missing_number(std::string_view cell);

/// The double nearest to the fewest digits that tell the float.
double with_digits_of_float(float value);
/// Whether the nearest float32, written with the fewest digits that tell it, gives the value back.
bool float_keeps_digits(double value);

}  // namespace manywing
