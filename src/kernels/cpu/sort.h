#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

namespace manywing {

/// Highway's vectorised quicksort, with its working memory.
class Sorter {
 public:
  Sorter();
  ~Sorter();
  void descending(std::span<float> keys) const;
  void ascending(std::span<std::uint64_t> keys) const;

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

struct Match {
  float score;
  std::uint32_t index;
  bool operator==(const Match&) const = default;
};

/// Finds the `k` highest of scores that come a block at a time. Among equal scores the lower index wins.
class BestMatches {
 public:
  /// It takes over the memory of `space`.
  explicit BestMatches(std::size_t k, std::vector<Match> space = {}) : k_(k), pile_(std::move(space)) { pile_.clear(); }

  /// The scores of the indices from `first` on, which must be above all earlier ones.
  void add(std::span<const float> scores, std::size_t first);
  /// The same for only some of those scores, in any order, whose indices count from `first`.
  void add(std::span<const Match> some, std::size_t first);
  std::size_t k() const { return k_; }
  /// The highest first.
  std::vector<Match> sorted() &&;

 private:
  void cut_back();

  std::size_t k_;
  /// Candidates pile up above a bar, which rises each time the pile is cut back to k. Most scores never pass it.
  std::vector<Match> pile_;
  float bar_ = -std::numeric_limits<float>::infinity();
};

/// Replaces `best` by the `k` highest of `scores`, the highest first. Among equal scores the lower index wins.
void top_k(std::span<const float> scores, std::size_t k, std::vector<Match>& best);

}  // namespace manywing
