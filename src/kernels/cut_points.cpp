#include "kernels/cut_points.h"

namespace manywing {

void CutPoints::store(std::span<const float> above, std::span<float> stored) {
  std::ranges::fill(stored, 0.0F);
  for (size_t level = 0; level + 1 < stored.size() && std::isfinite(above[level]); ++level)
    stored[level] = level == 0 ? above[0] : std::max(-kMostLogWidth, std::log(above[level] - above[level - 1]));
}

size_t CutPoints::level_of(double utility) const {
  size_t level = 0;
  for (NormalInterval own = bounds(0); utility > own.upper;) own = next(own, ++level);
  return level;
}

void CutPoints::find_probabilities(double mean, std::span<float> probabilities) const {
  NormalInterval own = bounds(0, mean);
  for (size_t level = 0; level < levels(); ++level) {
    if (level > 0) own = next(own, level);
    probabilities[level] = static_cast<float>(std::exp(own.log_mass()));
  }
}

}  // namespace manywing
