#pragma once

#include "core/matrix.h"
#include "core/random.h"

namespace manywing {

// Several mixtures of Gaussians, whose answers are averaged. Their points have about the mean 0 and the variance 1, and
// NaN for a missing coordinate.

/// Of all mixtures together.
inline constexpr size_t kMostGaussians = 48;

/// Gives each Gaussian's `means`, `precisions` and `log_heights`, and the `sizes` of the mixtures.
Arrays fit_committee(ConstWindow points, Key key);

/// Whether these are such arrays, for points of so many coordinates.
bool is_committee(const Arrays& arrays, size_t coordinates);

/// Gives each missing coordinate its mean, given the known ones of its row.
void complete_points(const Arrays& committee, Window points);

}  // namespace manywing
