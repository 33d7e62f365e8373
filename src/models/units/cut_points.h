#pragma once

#include <span>

#include "kernels/special.h"

namespace manywing {

/// The rising points that cut a utility of variance 1 into levels. They are stored as the first point, and then the
/// logarithm of each further one's distance from the one before, so that any values keep them in order.
class CutPoints {
 public:
  /// `stored` has a value for each level, of which the last is not used.
  explicit CutPoints(std::span<const float> stored) : stored_(stored) {}
  /// Stores the points `above` all levels but the last.
  static void store(std::span<const float> above, std::span<float> stored);

  size_t levels() const { return stored_.size(); }
  /// Of the utility less its `mean`.
  NormalInterval bounds(size_t level, double mean = 0) const;
  size_t level_of(double utility) const;
  /// Adds `factor` times the gradient of log P(level) to `slopes`, and returns its derivative by the mean.
  double add_slopes(size_t level, double mean, double factor, std::span<float> slopes) const;
  /// Of each level.
  void find_probabilities(double mean, std::span<float> probabilities) const;

 private:
  /// From the point below this level to that above it.
  double width(size_t level) const;
  NormalInterval next(NormalInterval below, size_t level) const;

  std::span<const float> stored_;
};

}  // namespace manywing
