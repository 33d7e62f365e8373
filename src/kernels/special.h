#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "core/random.h"

namespace manywing {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Functions of single numbers, and draws of them.

double digamma(double x);
/// Unlike std::lgamma, it writes to no global variable.
double log_gamma(double x);
/// The logarithm of a draw from the gamma distribution, which for a small `shape` could underflow by itself.
double draw_log_gamma(double shape, Key key, std::uint32_t row, std::size_t unit);

/// Exact, in a time that grows with the logarithm of `trials`.
std::uint64_t draw_binomial(std::uint64_t trials, double chance, Key key, std::uint32_t row, std::size_t unit);

// These three are of the standard normal distribution.

double normal_quantile(double share);

MANYWING_ANYWHERE inline double normal_log_density(double x) { return -(x * x + std::log(2 * std::numbers::pi)) / 2; }

MANYWING_ANYWHERE inline double normal_log_cdf(double x) {
  constexpr double kFar = -30;
  if (x > kFar) return std::log(std::erfc(-x / std::numbers::sqrt2) / 2);
  const double y = 1 / (x * x);
  return normal_log_density(x) - std::log(-x) + std::log1p(-y * (1 - y * (3 - 15 * y)));
}

/// The standard normal distribution between two bounds. Either may be infinite or far in a tail.
struct NormalInterval {
  double lower;
  double upper;

  /// The bounds must differ for these.
  MANYWING_ANYWHERE double log_mass() const {
    const bool is_mirrored = lower > -upper;
    const double below_upper = normal_log_cdf(is_mirrored ? -lower : upper);
    return below_upper + std::log(-std::expm1(normal_log_cdf(is_mirrored ? -upper : lower) - below_upper));
  }
  /// The derivatives of `log_mass` by the bounds.
  struct Slopes {
    double lower;
    double upper;
  };
  MANYWING_ANYWHERE Slopes slopes() const {
    const double mass = log_mass();
    return {-std::exp(normal_log_density(lower) - mass), std::exp(normal_log_density(upper) - mass)};
  }
  double mean() const;

  double draw(Key key, std::uint32_t row, std::size_t unit) const;
};

/// Takes any number to between -1 and 1, where float32 still tells large ones apart, and back.
inline double squash(double x) { return x / (1 + std::abs(x)); }
inline double unsquash(double y) { return y / (1 - std::abs(y)); }

}  // namespace manywing
