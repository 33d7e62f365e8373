#include "core/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace manywing {
namespace {

float to_unit_interval(std::uint32_t word) { return static_cast<float>(word >> 8) * 0x1p-24F; }

}  // namespace

Key Key::with(std::string_view word) const {
  Key key = with(word.size());
  for (const unsigned char letter : word) key = key.with(letter);
  return key;
}

// Philox4x32-10 of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
std::array<std::uint32_t, 4> Key::philox(std::uint32_t counter, std::uint32_t row) const {
  constexpr int kRounds = 10;
  const auto low = [](std::uint64_t pair) { return static_cast<std::uint32_t>(pair); };
  const auto high = [](std::uint64_t pair) { return static_cast<std::uint32_t>(pair >> 32); };
  std::array<std::uint32_t, 4> words{counter, row, 0, 0};
  std::array<std::uint32_t, 2> key{low(bits_), high(bits_)};
  for (int round = 0; round < kRounds; ++round) {
    const std::uint64_t first = std::uint64_t{kPhiloxFactors[0]} * words[0];
    const std::uint64_t second = std::uint64_t{kPhiloxFactors[1]} * words[2];
    words = {high(second) ^ words[1] ^ key[0], low(second), high(first) ^ words[3] ^ key[1], low(first)};
    key = {key[0] + kPhiloxKeySteps[0], key[1] + kPhiloxKeySteps[1]};
  }
  return words;
}

float Key::uniform(std::uint32_t row, std::size_t unit) const {
  constexpr std::size_t kCounters = kGroup / 4;
  const auto counter = static_cast<std::uint32_t>(unit / kGroup * kCounters + unit % kCounters);
  return to_unit_interval(philox(counter, row)[unit % kGroup / kCounters]);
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
