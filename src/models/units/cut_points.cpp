#include "models/units/cut_points.h"

#include <algorithm>
#include <limits>

namespace manywing {
namespace {

/// Within this, a level neither vanishes nor overflows.
constexpr float kMostLogWidth = 12;

}  // namespace

void CutPoints::store(std::span<const float> above, std::span<float> stored) {
  std::ranges::fill(stored, 0.0F);
  for (size_t level = 0; level + 1 < stored.size() && std::isfinite(above[level]); ++level)
    stored[level] = level == 0 ? above[0] : std::max(-kMostLogWidth, std::log(above[level] - above[level - 1]));
}

double CutPoints::width(size_t level) const {
  return std::exp(std::clamp(stored_[level], -kMostLogWidth, kMostLogWidth));
}

NormalInterval CutPoints::next(NormalInterval below, size_t level) const {
  return {below.upper, level + 1 == levels() ? kInfinity : below.upper + width(level)};
}

NormalInterval CutPoints::bounds(size_t level, double mean) const {
  NormalInterval result{-kInfinity, levels() == 1 ? kInfinity : stored_[0] - mean};
  for (size_t k = 1; k <= level; ++k) result = next(result, k);
  return result;
}

size_t CutPoints::level_of(double utility) const {
  size_t level = 0;
  for (NormalInterval own = bounds(0); utility > own.upper;) own = next(own, ++level);
  return level;
}

double CutPoints::add_slopes(size_t level, double mean, double factor, std::span<float> slopes) const {
  const auto [lower, upper] = bounds(level, mean).slopes();
  // A stored value moves its own point, and all above it.
  for (size_t k = 0; k <= level; ++k) {
    const double moved = k < level ? lower + upper : upper;
    slopes[k] += static_cast<float>(factor * moved * (k == 0 ? 1 : width(k)));
  }
  return -lower - upper;
}

void CutPoints::find_probabilities(double mean, std::span<float> probabilities) const {
  NormalInterval own = bounds(0, mean);
  for (size_t level = 0; level < levels(); ++level) {
    if (level > 0) own = next(own, level);
    probabilities[level] = static_cast<float>(std::exp(own.log_mass()));
  }
}

}  // namespace manywing
