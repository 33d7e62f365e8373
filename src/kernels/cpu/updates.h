#pragma once

#include <span>

#include "kernels/rules/update_factors.h"

namespace manywing {

/// velocity = momentum * velocity - rate * (gradient + decay * values); values += velocity.
/// With no momentum `velocity` may be empty, which saves a third of the memory traffic.
void momentum_update(std::span<float> values, std::span<const float> gradient, std::span<float> velocity,
                     UpdateRates rates, float momentum);

/// A step of AdamW (Loshchilov and Hutter), with betas 0.9 and 0.999 and epsilon 1e-8.
void adamw_update(std::span<float> values, std::span<const float> gradient, std::span<float> mean,
                  std::span<float> square, UpdateRates rates, AdamCorrections corrections);

}  // namespace manywing
