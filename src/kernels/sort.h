#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace manywing {

/// Highway's vectorised quicksort, with its working memory.
class Sorter {
 public:
  Sorter();
  ~Sorter();
  void descending(std::span<std::uint32_t> keys) const;

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

struct Match {
  float score;
  std::uint32_t index;
  bool operator==(const Match&) const = default;
};

/// Replaces `best` by the `k` highest of `scores`, the highest first. Among equal scores the lower index wins.
void top_k(std::span<const float> scores, std::size_t k, std::vector<Match>& best);

}  // namespace manywing
