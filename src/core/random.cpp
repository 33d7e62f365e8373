#include "core/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace manywing {

Key Key::with(std::string_view word) const {
  Key key = with(word.size());
  for (const unsigned char letter : word) key = key.with(letter);
  return key;
}

float Key::normal(std::uint32_t row, std::size_t unit) const {
  const auto words = philox(static_cast<std::uint32_t>(unit), row);
  const float radius = std::sqrt(-2 * std::log(1 - to_unit_interval(words[0])));
  return radius * std::cos(2 * std::numbers::pi_v<float> * to_unit_interval(words[1]));
}

float Key::poisson(std::uint32_t row, std::size_t unit, float rate) const {
  constexpr float kNearlyNormal = 100;
  if (!(rate < kNearlyNormal)) return std::max(0.0F, std::round(rate + std::sqrt(rate) * normal(row, unit)));
  double rest = to_unit_interval(philox(static_cast<std::uint32_t>(unit), row)[0]);
  double mass = std::exp(-static_cast<double>(rate));
  int count = 0;
  while (rest >= mass && mass > 0) {
    rest -= mass;
    mass *= static_cast<double>(rate) / ++count;
  }
  return static_cast<float>(count);
}

Permutation::Permutation(Key key, std::size_t size)
    : key_(key.bits()), size_(size), half_bits_(std::max(2, static_cast<int>(std::bit_width(size) + 1) / 2)) {}

std::size_t Permutation::operator()(std::size_t index) const {
  constexpr std::uint64_t kRounds = 8;
  const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
  do {
    std::uint64_t left = index >> half_bits_;
    std::uint64_t right = index & mask;
    for (std::uint64_t round = 0; round < kRounds; ++round) {
      left ^= mix(key_ + (round << 32) + right) & mask;
      std::swap(left, right);
    }
    index = left << half_bits_ | right;
  } while (index >= size_);
  return index;
}

std::vector<std::uint32_t> draw_rows(Key key, std::size_t size, std::size_t count) {
  const bool all = count == 0 || count >= size;
  const Permutation permutation(key, size);
  std::vector<std::uint32_t> rows(all ? size : count);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<std::uint32_t>(all ? i : permutation(i));
  std::ranges::sort(rows);
  return rows;
}

}  // namespace manywing
