#pragma once

#include <algorithm>
#include <span>

#include "kernels/special.h"

namespace manywing {

/// The rising points that cut a utility of variance 1 into levels. They are stored as the first point, and then the
/// logarithm of each further one's distance from the one before, so that any values keep them in order.
class CutPoints {
 public:
  /// `stored` has a value for each level, of which the last is not used.
  explicit constexpr CutPoints(std::span<const float> stored) : stored_(stored) {}
  /// Stores the points `above` all levels but the last.
  static void store(std::span<const float> above, std::span<float> stored);

  constexpr size_t levels() const { return stored_.size(); }
  /// Of the utility less its `mean`.
  MANYWING_ANYWHERE NormalInterval bounds(size_t level, double mean = 0) const {
    NormalInterval result{-kInfinity, levels() == 1 ? kInfinity : stored_[0] - mean};
    for (size_t k = 1; k <= level; ++k) result = next(result, k);
    return result;
  }
  size_t level_of(double utility) const;
  /// Adds `factor` times the gradient of log P(level) to `slopes`, and returns its derivative by the mean.
  MANYWING_ANYWHERE double add_slopes(size_t level, double mean, double factor, std::span<float> slopes) const {
    const auto [lower, upper] = bounds(level, mean).slopes();
    // A stored value moves its own point, and all above it.
    for (size_t k = 0; k <= level; ++k) {
      const double moved = k < level ? lower + upper : upper;
      slopes[k] += static_cast<float>(factor * moved * (k == 0 ? 1 : width(k)));
    }
    return -lower - upper;
  }
  /// Of each level.
  void find_probabilities(double mean, std::span<float> probabilities) const;

 private:
  /// Within this, a level neither vanishes nor overflows.
  static constexpr float kMostLogWidth = 12;

  /// From the point below this level to that above it.
  MANYWING_ANYWHERE double width(size_t level) const {
    return std::exp(std::clamp(stored_[level], -kMostLogWidth, +kMostLogWidth));
  }
  MANYWING_ANYWHERE NormalInterval next(NormalInterval below, size_t level) const {
    return {below.upper, level + 1 == levels() ? kInfinity : below.upper + width(level)};
  }

  std::span<const float> stored_;
};

}  // namespace manywing
