#include "kernels/updates.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/updates.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;

/// What follows a single row is not needed next.
size_t floats_ahead(const UpdateRates& rates) { return rates.steps ? 0 : 768; }

/// With n steps: factor^n, and the sum of the n lower powers.
struct Fading {
  double left = 1;
  double total = 0;

  Fading(double factor, const UpdateRates& rates) {
    double sum = 1;
    for (size_t steps = rates.steps.value_or(1); steps > 0; steps /= 2) {
      total += steps % 2 == 1 ? left * sum : 0;
      left *= steps % 2 == 1 ? factor : 1;
      sum += factor * sum;
      factor *= factor;
    }
  }
};

/// The weight decay that does in one step what `rates` would do in all of theirs, at this effective rate.
float decay_over_steps(const UpdateRates& rates, double rate) {
  return rates.weight_decay * static_cast<float>(Fading(std::max(0.0, 1 - rate * rates.weight_decay), rates).total);
}

void momentum_update(float* values, const float* gradient, float* velocity, size_t count, UpdateRates rates,
                     float step_momentum) {
  const Fading fading(step_momentum, rates);
  const auto momentum = static_cast<float>(fading.left);
  const float rate = rates.learning_rate * static_cast<float>(fading.total);
  const float by_gradient = -rate * rates.gradient_scale;
  const float by_value = -rate * decay_over_steps(rates, rates.learning_rate / (1 - step_momentum));
  const size_t ahead = floats_ahead(rates);
  for_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    claim_line(values + i, ahead);
    const auto value = hn::LoadU(d, values + i);
    auto change = hn::MulAdd(hn::LoadU(d, gradient + i), hn::Set(d, by_gradient), hn::Mul(value, hn::Set(d, by_value)));
    if (velocity != nullptr) {
      change = hn::MulAdd(hn::LoadU(d, velocity + i), hn::Set(d, momentum), change);
      hn::StoreU(change, d, velocity + i);
    }
    hn::StoreU(hn::Add(value, change), d, values + i);
  });
}

void adamw_update(float* values, const float* gradient, float* mean, float* square, size_t count, UpdateRates rates,
                  AdamCorrections corrections) {
  // Both corrections are folded into the step size and epsilon.
  const auto step_size = static_cast<float>(rates.learning_rate * corrections.root_of_square / corrections.mean);
  const auto epsilon = static_cast<float>(1e-8 * corrections.root_of_square);
  const float shrink = 1 - rates.learning_rate * decay_over_steps(rates, rates.learning_rate);
  const double mean_left = Fading(kBeta1, rates).left;
  const double square_left = Fading(kBeta2, rates).left;
  const size_t ahead = floats_ahead(rates);
  for_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    claim_line(values + i, ahead);
    const auto blend = [=](float* average, auto latest, double left, double share) HWY_ATTR {
      const auto kept = hn::Mul(hn::LoadU(d, average + i), hn::Set(d, static_cast<float>(left)));
      const auto result = hn::MulAdd(latest, hn::Set(d, static_cast<float>(share)), kept);
      hn::StoreU(result, d, average + i);
      return result;
    };
    const auto slope = hn::Mul(hn::LoadU(d, gradient + i), hn::Set(d, rates.gradient_scale));
    const auto first = blend(mean, slope, mean_left, 1 - mean_left);
    const auto second = blend(square, hn::Mul(slope, slope), square_left, 1 - kBeta2);
    const auto direction = hn::Div(first, hn::Add(hn::Sqrt(second), hn::Set(d, epsilon)));
    const auto shrunk = hn::Mul(hn::LoadU(d, values + i), hn::Set(d, shrink));
    hn::StoreU(hn::NegMulAdd(direction, hn::Set(d, step_size), shrunk), d, values + i);
  });
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(momentum_update);
HWY_EXPORT(adamw_update);

AdamCorrections::AdamCorrections(double step)
    : mean(1 - std::pow(HWY_NAMESPACE::kBeta1, step)),
      root_of_square(std::sqrt(1 - std::pow(HWY_NAMESPACE::kBeta2, step))) {}

void momentum_update(std::span<float> values, std::span<const float> gradient, std::span<float> velocity,
                     UpdateRates rates, float momentum) {
  float* stored = velocity.empty() ? nullptr : velocity.data();
  HWY_DYNAMIC_DISPATCH(momentum_update)(values.data(), gradient.data(), stored, values.size(), rates, momentum);
}

void adamw_update(std::span<float> values, std::span<const float> gradient, std::span<float> mean,
                  std::span<float> square, UpdateRates rates, AdamCorrections corrections) {
  HWY_DYNAMIC_DISPATCH(adamw_update)
  (values.data(), gradient.data(), mean.data(), square.data(), values.size(), rates, corrections);
}

}  // namespace manywing
#endif
