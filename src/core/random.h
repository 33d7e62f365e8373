#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/anywhere.h"

namespace manywing {

/// SplitMix64's finaliser: a bijection that spreads every input bit over the output.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

/// The constants of Philox4x32, which the vector code shares.
inline constexpr std::uint32_t kPhiloxFactor0 = 0xD2511F53;
inline constexpr std::uint32_t kPhiloxFactor1 = 0xCD9E8D57;
inline constexpr std::uint32_t kPhiloxKeyStep0 = 0x9E3779B9;
inline constexpr std::uint32_t kPhiloxKeyStep1 = 0xBB67AE85;

/// Names one table of random numbers, addressed by (row, unit). There is no generator state: a number depends on
/// what it is for and never on which rank asks, or when.
class Key {
 public:
  /// Units are served in groups of kGroup: Philox counter `c` of a group gives its units c, c + 16, c + 32 and c + 48.
  /// That lets vector code of any width up to 16 produce the same table as the scalar code here.
  static constexpr std::size_t kGroup = 64;

  explicit constexpr Key(std::uint64_t seed) : bits_(mix(seed + kOdd)) {}

  constexpr Key with(std::uint64_t number) const { return Key(bits_ ^ mix(number + 1)); }
  Key with(std::string_view word) const;
  constexpr std::uint64_t bits() const { return bits_; }

  /// Uniform on [0, 1).
  MANYWING_ANYWHERE float uniform(std::uint32_t row, std::size_t unit) const {
    constexpr std::size_t kCounters = kGroup / 4;
    const auto words = philox(static_cast<std::uint32_t>(unit / kGroup * kCounters + unit % kCounters), row);
    // An index that is known only now would move the words out of a GPU's registers.
    const std::size_t word = unit % kGroup / kCounters;
    return to_unit_interval(word < 2 ? (word == 0 ? words[0] : words[1]) : (word == 2 ? words[2] : words[3]));
  }
  /// Standard normal. Do not mix with `uniform` on one key.
  float normal(std::uint32_t row, std::size_t unit) const;
  /// Poisson with mean `rate`. Do not mix with the others on one key.
  float poisson(std::uint32_t row, std::size_t unit, float rate) const;

 private:
  static constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15ULL;
  static constexpr float to_unit_interval(std::uint32_t word) { return static_cast<float>(word >> 8) * 0x1p-24F; }

  /// Philox4x32-10 of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
  MANYWING_ANYWHERE std::array<std::uint32_t, 4> philox(std::uint32_t counter, std::uint32_t row) const {
    constexpr int kRounds = 10;
    const auto low = [](std::uint64_t pair) { return static_cast<std::uint32_t>(pair); };
    const auto high = [](std::uint64_t pair) { return static_cast<std::uint32_t>(pair >> 32); };
    std::array<std::uint32_t, 4> words{counter, row, 0, 0};
    std::array<std::uint32_t, 2> key{low(bits_), high(bits_)};
    for (int round = 0; round < kRounds; ++round) {
      const std::uint64_t first = std::uint64_t{kPhiloxFactor0} * words[0];
      const std::uint64_t second = std::uint64_t{kPhiloxFactor1} * words[2];
      words = {high(second) ^ words[1] ^ key[0], low(second), high(first) ^ words[3] ^ key[1], low(first)};
      key = {key[0] + kPhiloxKeyStep0, key[1] + kPhiloxKeyStep1};
    }
    return words;
  }

  std::uint64_t bits_;
};

/// The random numbers of one batch.
struct Noise {
  Key key;
  std::span<const std::uint32_t> rows;  ///< each batch row's number in the data file

  Noise with(std::uint64_t number) const { return {key.with(number), rows}; }
};

/// A pseudo-random permutation of 0..size-1 that takes no memory: a Feistel network, repeated until it lands in range.
class Permutation {
 public:
  Permutation(Key key, std::size_t size);
  std::size_t operator()(std::size_t index) const;

 private:
  std::uint64_t key_;
  std::size_t size_;
  int half_bits_;
};

/// `count` of the numbers 0..size-1 in rising order; all of them if `count` is 0 or at least `size`.
std::vector<std::uint32_t> draw_rows(Key key, std::size_t size, std::size_t count);

}  // namespace manywing
