#include "config/byte_count.h"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace manywing {
namespace {

struct Unit {
  std::string_view name;
  size_t bytes;
};

/// In the order in which they are preferred for writing.
constexpr std::array<Unit, 13> kUnits{{{"TB", 1'000'000'000'000},
                                       {"TiB", size_t{1} << 40},
                                       {"GB", 1'000'000'000},
                                       {"GiB", size_t{1} << 30},
                                       {"MB", 1'000'000},
                                       {"MiB", size_t{1} << 20},
                                       {"kB", 1000},
                                       {"KiB", size_t{1} << 10},
                                       {"B", 1},
                                       {"T", size_t{1} << 40},
                                       {"G", size_t{1} << 30},
                                       {"M", size_t{1} << 20},
                                       {"K", size_t{1} << 10}}};

bool is_same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

}  // namespace

std::optional<ByteCount> parse_byte_count(const std::string& text) {
  constexpr double kMostBytes = 1e15;
  if (text.empty()) return ByteCount{};
  double number = 0;
  std::string_view name = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (name.starts_with(' ')) name.remove_prefix(1);
  for (const Unit& unit : kUnits) {
    const double bytes = std::round(number * static_cast<double>(unit.bytes));
    if (std::ranges::equal(name, unit.name, is_same_letter) && bytes >= 1 && bytes <= kMostBytes)
      return ByteCount{static_cast<size_t>(bytes)};
  }
  return std::nullopt;
}

std::string text_of(ByteCount count) {
  if (count.bytes == 0) return "";
  const Unit unit = *std::ranges::find_if(kUnits, [&](const Unit& one) { return count.bytes % one.bytes == 0; });
  return fmt::format("{}{}", count.bytes / unit.bytes, unit.name);
}

}  // namespace manywing
