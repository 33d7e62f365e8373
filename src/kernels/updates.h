#pragma once

#include <optional>
#include <span>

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

/// velocity = momentum * velocity - rate * (gradient + decay * values); values += velocity.
/// With no momentum `velocity` may be empty, which saves a third of the memory traffic.
void momentum_update(std::span<float> values, std::span<const float> gradient, std::span<float> velocity,
                     UpdateRates rates, float momentum);

/// What Adam's two averages are divided by, because they start at 0.
struct AdamCorrections {
  /// `step` counts from 1.
  AdamCorrections(double step);

  double mean;
  double root_of_square;
};

/// A step of AdamW (Loshchilov and Hutter), with betas 0.9 and 0.999 and epsilon 1e-8.
void adamw_update(std::span<float> values, std::span<const float> gradient, std::span<float> mean,
                  std::span<float> square, UpdateRates rates, AdamCorrections corrections);

}  // namespace manywing
