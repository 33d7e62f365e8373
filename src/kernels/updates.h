#pragma once

#include <span>

namespace manywing {

/// What one step does to one array. The gradient is a sum over rows, which `gradient_scale` turns into a mean.
struct UpdateRates {
  float learning_rate;
  float gradient_scale;
  float weight_decay;
};

/// velocity = momentum * velocity - rate * (gradient + decay * values); values += velocity.
/// With no momentum `velocity` may be empty, which saves a third of the memory traffic.
void momentum_update(std::span<float> values, std::span<const float> gradient, std::span<float> velocity,
                     UpdateRates rates, float momentum);

/// Step number `step` (from 1) of AdamW (Loshchilov and Hutter), with betas 0.9 and 0.999 and epsilon 1e-8.
void adamw_update(std::span<float> values, std::span<const float> gradient, std::span<float> mean,
                  std::span<float> square, UpdateRates rates, double step);

}  // namespace manywing
