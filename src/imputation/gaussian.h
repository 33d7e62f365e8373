#pragma once

#include "core/matrix.h"

namespace manywing {

/// The rows that lack the same coordinates, which are NaN.
struct GapPattern {
  std::vector<std::uint32_t> missing;
  std::vector<std::uint32_t> rows;
};

/// Every row is in one.
std::vector<GapPattern> patterns_of(ConstWindow points);

/// A normal distribution, by its mean and the inverse of its covariance.
struct Gaussian {
  std::span<const float> mean;
  ConstWindow precision;

  struct Conditional {
    /// The points, with the mean of each missing coordinate given the known ones.
    Matrix completed;
    /// Of each point's known coordinates, less half the log-determinant of `precision`, and without the powers of 2 pi.
    std::vector<double> log_densities;
  };
  Conditional given(ConstWindow points, std::span<const GapPattern> patterns) const;

  /// The covariance of some missing coordinates, given all others.
  Matrix uncertainty(std::span<const std::uint32_t> missing) const;
};

}  // namespace manywing
