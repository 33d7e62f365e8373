#pragma once

#include <cmath>
#include <limits>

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

/// Of the standard normal distribution.
double normal_quantile(double share);

/// The standard normal distribution between two bounds. Either may be infinite or far in a tail.
struct NormalInterval {
  double lower;
  double upper;

  /// The bounds must differ for these.
  double log_mass() const;
  /// The derivatives of `log_mass` by the bounds.
  struct Slopes {
    double lower;
    double upper;
  };
  Slopes slopes() const;
  double mean() const;

  double draw(Key key, std::uint32_t row, std::size_t unit) const;
};

/// Takes any number to between -1 and 1, where float32 still tells large ones apart, and back.
inline double squash(double x) { return x / (1 + std::abs(x)); }
inline double unsquash(double y) { return y / (1 - std::abs(y)); }

}  // namespace manywing
