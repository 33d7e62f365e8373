#include "kernels/special.h"

#include <algorithm>

namespace manywing {
namespace {

/// Every proposal below is accepted at least once in five times, so only a NaN takes so many.
constexpr std::uint64_t kMostAttempts = 200;

/// The random numbers of one attempt at a draw.
struct Attempt {
  Key key;
  std::uint32_t row;
  std::size_t unit;

  double normal() const { return key.with(0).normal(row, unit); }
  /// On (0, 1].
  double uniform() const { return 1 - key.with(1).uniform(row, unit); }
  bool accepts(double log_chance) const { return std::log(1 - key.with(2).uniform(row, unit)) <= log_chance; }
};

}  // namespace

double digamma(double x) {
  double result = 0;
  while (x < 8) result -= 1 / x++;
  const double y = 1 / (x * x);
  return result + std::log(x) - 0.5 / x - y * (1.0 / 12 - y * (1.0 / 120 - y * (1.0 / 252 - y / 240)));
}

double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

/// Marsaglia and Tsang (2000).
double draw_log_gamma(double shape, Key key, std::uint32_t row, std::size_t unit) {
  if (shape < 1)
    return draw_log_gamma(shape + 1, key.with(0), row, unit) +
           std::log(Attempt{key.with(1), row, unit}.uniform()) / shape;
  const double d = shape - 1.0 / 3;
  for (std::uint64_t number = 0; number < kMostAttempts; ++number) {
    const Attempt attempt{key.with(number), row, unit};
    const double x = attempt.normal();
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && attempt.accepts(x * x / 2 + d * (1 - v + std::log(v)))) return std::log(d * v);
  }
  return std::log(shape);
}

/// The middle one of the trials' uniform numbers has a beta distribution, and settles all those on one side of it.
std::uint64_t draw_binomial(std::uint64_t trials, double chance, Key key, std::uint32_t row, std::size_t unit) {
  std::uint64_t hits = 0;
  while (trials > 0) {
    const std::uint64_t below = trials / 2;
    const std::uint64_t above = trials - below - 1;
    const Key own = key.with(trials);
    const double log_odds = draw_log_gamma(static_cast<double>(below + 1), own.with(0), row, unit) -
                            draw_log_gamma(static_cast<double>(above + 1), own.with(1), row, unit);
    const double middle = 1 / (1 + std::exp(-log_odds));
    const bool is_hit = middle < chance;
    hits += is_hit ? below + 1 : 0;
    trials = is_hit ? above : below;
    chance = is_hit ? (chance - middle) / (1 - middle) : chance / middle;
  }
  return hits;
}

double normal_quantile(double share) {
  double x = 0;
  for (int halving = 0; halving < 50; ++halving)
    x += std::ldexp(normal_log_cdf(x) < std::log(share) ? 8 : -8, -halving);
  return x;
}

double NormalInterval::mean() const {
  const Slopes both = slopes();
  return -both.lower - both.upper;
}

/// Robert (1995): a narrow interval takes uniform proposals, a tail exponential ones, and any other normal ones.
double NormalInterval::draw(Key key, std::uint32_t row, std::size_t unit) const {
  if (lower < -upper) return -NormalInterval{-upper, -lower}.draw(key, row, unit);
  const double nearest = std::max(lower, 0.0);
  for (std::uint64_t number = 0; number < kMostAttempts; ++number) {
    const Attempt attempt{key.with(number), row, unit};
    if ((upper - nearest) * (upper + nearest) < 2) {
      const double x = lower + (upper - lower) * attempt.uniform();
      if (attempt.accepts((nearest - x) * (nearest + x) / 2)) return x;
    } else if (lower > 0.5) {
      const double rate = (lower + std::sqrt(lower * lower + 4)) / 2;
      const double x = lower - std::log(attempt.uniform()) / rate;
      if (x <= upper && attempt.accepts(-(x - rate) * (x - rate) / 2)) return x;
    } else if (const double x = attempt.normal(); x >= lower && x <= upper) {
      return x;
    }
  }
  return nearest;
}

}  // namespace manywing
