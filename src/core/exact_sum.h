#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/anywhere.h"

namespace manywing {

/// A sum in fixed point, so that its value does not depend on the order of its terms or on how ranks share them.
/// A term is cut to a multiple of 2^-48. One that is not finite, or reaches 2^72, makes the sum infinite.
struct ExactSum {
  static constexpr std::size_t kDigits = 5;
  /// Base-2^24 digits, the highest first, which are never carried; then the number of terms out of range.
  std::array<std::int64_t, kDigits + 1> words{};

  MANYWING_ANYWHERE void add(double term) {
    double rest = term * 0x1p-72;
    if (!(std::abs(rest) < 1)) {
      ++words[kDigits];
      return;
    }
    for (std::size_t i = 0; i < kDigits; ++i) {
      rest *= 0x1p24;
      const auto digit = static_cast<std::int64_t>(rest);
      words[i] += digit;
      rest -= static_cast<double>(digit);
    }
  }

  void add(const ExactSum& other) {
    for (std::size_t i = 0; i < words.size(); ++i) words[i] += other.words[i];
  }

  bool is_finite() const { return words[kDigits] == 0; }

  double value() const {
    if (!is_finite()) return std::numeric_limits<double>::infinity();
    double total = 0;
    for (std::size_t i = 0; i < kDigits; ++i) total = total * 0x1p24 + static_cast<double>(words[i]);
    return total * 0x1p-48;
  }
};

}  // namespace manywing
