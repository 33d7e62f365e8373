#include "kernels/updates.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/updates.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

constexpr size_t kAhead = 768;

void momentum_update(float* values, const float* gradient, float* velocity, size_t count, UpdateRates rates,
                     float momentum) {
  const float by_gradient = -rates.learning_rate * rates.gradient_scale;
  const float by_value = -rates.learning_rate * rates.weight_decay;
  for_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    claim_line(values + i, kAhead);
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
                  double step) {
  constexpr double kBeta1 = 0.9;
  constexpr double kBeta2 = 0.999;
  // Both bias corrections are folded into the step size and epsilon.
  const double root_correction = std::sqrt(1 - std::pow(kBeta2, step));
  const auto step_size = static_cast<float>(rates.learning_rate * root_correction / (1 - std::pow(kBeta1, step)));
  const auto epsilon = static_cast<float>(1e-8 * root_correction);
  const float shrink = 1 - rates.learning_rate * rates.weight_decay;
  for_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    claim_line(values + i, kAhead);
    const auto blend = [=](float* average, auto latest, double beta) HWY_ATTR {
      const auto kept = hn::Mul(hn::LoadU(d, average + i), hn::Set(d, static_cast<float>(beta)));
      const auto result = hn::MulAdd(latest, hn::Set(d, static_cast<float>(1 - beta)), kept);
      hn::StoreU(result, d, average + i);
      return result;
    };
    const auto slope = hn::Mul(hn::LoadU(d, gradient + i), hn::Set(d, rates.gradient_scale));
    const auto first = blend(mean, slope, kBeta1);
    const auto second = blend(square, hn::Mul(slope, slope), kBeta2);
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

void momentum_update(std::span<float> values, std::span<const float> gradient, std::span<float> velocity,
                     UpdateRates rates, float momentum) {
  float* stored = velocity.empty() ? nullptr : velocity.data();
  HWY_DYNAMIC_DISPATCH(momentum_update)(values.data(), gradient.data(), stored, values.size(), rates, momentum);
}

void adamw_update(std::span<float> values, std::span<const float> gradient, std::span<float> mean,
                  std::span<float> square, UpdateRates rates, double step) {
  HWY_DYNAMIC_DISPATCH(adamw_update)
  (values.data(), gradient.data(), mean.data(), square.data(), values.size(), rates, step);
}

}  // namespace manywing
#endif
