#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cpu/sort.h"

namespace manywing {

/// A bit for each of some scores.
class Marks {
 public:
  explicit Marks(std::size_t size = 0) : words_(size / kWordBits + 1) {}

  void set(std::size_t index) { words_[index / kWordBits] |= bit_of(index); }
  void clear(std::size_t index) { words_[index / kWordBits] &= ~bit_of(index); }
  void clear_all() { words_.assign(words_.size(), 0); }
  void add(const Marks& other) {
    for (std::size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
  }

  /// The marks from `index` to the end of its word, the first in the lowest bit.
  std::uint64_t from(std::size_t index) const { return words_[index / kWordBits] >> index % kWordBits; }

  static constexpr std::size_t kWordBits = 64;

 private:
  static std::uint64_t bit_of(std::size_t index) { return std::uint64_t{1} << index % kWordBits; }

  std::vector<std::uint64_t> words_;
};

/// Finds exactly where the marked scores stand in the falling order of all. It sorts only the marked ones, and counts
/// the others into the gaps between them.
class Ranker {
 public:
  /// One of the different values among the marked scores.
  struct Level {
    std::uint32_t above;  ///< unmarked scores between it and the level before
    std::uint32_t equal;  ///< unmarked scores of this very value
    std::uint32_t marked;
  };

  /// A table speeds up the counting among the first `most_binned` levels. It has 24 bits for their number.
  explicit Ranker(std::size_t most_binned = (1 << 24) - 1) : most_binned_(most_binned) {}

  /// The highest first, and valid until the next call. Scores lie between -2 and 2, and NaN counts as -2. An unmarked
  /// score below those is left out.
  std::span<const Level> rank(std::span<const float> scores, const Marks& marks);

 private:
  /// Returns their number.
  std::size_t find_levels(std::span<const float> scores, const Marks& marks);

  std::size_t most_binned_;
  Sorter sorter_;
  std::vector<float> values_;        ///< of the levels
  std::vector<std::uint32_t> ends_;  ///< 0, and then for each level the marked scores down to it
  std::vector<std::uint32_t> words_;
  std::vector<std::uint32_t> counts_;  ///< `above` of each level, and then `equal`
  std::vector<Level> levels_;
};

}  // namespace manywing
