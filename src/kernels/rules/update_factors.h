#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "core/anywhere.h"

// The numbers that an update multiplies by, which are the same for all values of an array or of a row.
namespace manywing {

/// What one step does to one array. The gradient is a sum over rows, which `gradient_scale` turns into a mean.
struct UpdateRates {
  float learning_rate;
  float gradient_scale;
  float weight_decay;
  /// Only for a row that is updated by itself: the steps since its last update. Its state then fades and its values
  /// decay as in that many steps, and it moves at once by what momentum would spread over them.
  std::optional<std::size_t> steps{};
};

/// At least 1. The last step is only nearly whole once copies have averaged it, and a float rounds it beyond 2^24.
MANYWING_ANYWHERE inline std::size_t steps_since(float last, std::size_t step) {
  const double steps = static_cast<double>(step) - last;
  const double rounding = std::numeric_limits<float>::epsilon() * last;
  return steps <= 1 + rounding ? 1 : static_cast<std::size_t>(std::llround(steps));
}

/// With n steps: factor^n, and the sum of the n lower powers.
struct Fading {
  double left = 1;
  double total = 0;

  MANYWING_ANYWHERE Fading(double factor, const UpdateRates& rates) {
    double sum = 1;
    for (std::size_t steps = rates.steps.value_or(1); steps > 0; steps /= 2) {
      total += steps % 2 == 1 ? left * sum : 0;
      left *= steps % 2 == 1 ? factor : 1;
      sum += factor * sum;
      factor *= factor;
    }
  }
};

/// The weight decay that does in one step what `rates` would do in all of theirs, at this effective rate.
MANYWING_ANYWHERE inline float decay_over_steps(const UpdateRates& rates, double rate) {
  return rates.weight_decay * static_cast<float>(Fading(std::max(0.0, 1 - rate * rates.weight_decay), rates).total);
}

/// The new velocity is the sum of three things, each times its factor.
struct MomentumFactors {
  MANYWING_ANYWHERE MomentumFactors(const UpdateRates& rates, float momentum) {
    const Fading fading(momentum, rates);
    const float rate = rates.learning_rate * static_cast<float>(fading.total);
    velocity = static_cast<float>(fading.left);
    gradient = -rate * rates.gradient_scale;
    value = -rate * decay_over_steps(rates, rates.learning_rate / (1 - momentum));
  }

  float velocity;
  float gradient;
  float value;
};

inline constexpr double kAdamBeta1 = 0.9;
inline constexpr double kAdamBeta2 = 0.999;

/// What Adam's two averages are divided by, because they start at 0.
struct AdamCorrections {
  /// `step` counts from 1.
  AdamCorrections(double step)
      : mean(1 - std::pow(kAdamBeta1, step)), root_of_square(std::sqrt(1 - std::pow(kAdamBeta2, step))) {}

  double mean;
  double root_of_square;
};

/// Both corrections are folded into `step` and `epsilon`.
struct AdamFactors {
  MANYWING_ANYWHERE AdamFactors(const UpdateRates& rates, AdamCorrections corrections)
      : gradient(rates.gradient_scale),
        step(static_cast<float>(rates.learning_rate * corrections.root_of_square / corrections.mean)),
        epsilon(static_cast<float>(1e-8 * corrections.root_of_square)),
        value(1 - rates.learning_rate * decay_over_steps(rates, rates.learning_rate)) {
    const double mean_left = Fading(kAdamBeta1, rates).left;
    mean = {static_cast<float>(mean_left), static_cast<float>(1 - mean_left)};
    square = {static_cast<float>(Fading(kAdamBeta2, rates).left), static_cast<float>(1 - kAdamBeta2)};
  }

  struct Blend {
    float kept;
    float latest;
  };

  float gradient;
  float step;
  float epsilon;
  float value;
  Blend mean{};
  Blend square{};
};

}  // namespace manywing
