#include "kernels/cpu/updates.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/updates.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

/// What follows a single row is not needed next.
size_t floats_ahead(const UpdateRates& rates) { return rates.steps ? 0 : 768; }

void momentum_update(float* values, const float* gradient, float* velocity, size_t count, UpdateRates rates,
                     float momentum) {
  const MomentumFactors factors(rates, momentum);
  const size_t ahead = floats_ahead(rates);
  for_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    claim_line(values + i, ahead);
    move_by_momentum(d, factors, values, gradient, velocity, i);
  });
}

void adamw_update(float* values, const float* gradient, float* mean, float* square, size_t count, UpdateRates rates,
                  AdamCorrections corrections) {
  const AdamFactors factors(rates, corrections);
  const size_t ahead = floats_ahead(rates);
  for_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    claim_line(values + i, ahead);
    move_by_adamw(d, factors, values, gradient, mean, square, i);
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
                  std::span<float> square, UpdateRates rates, AdamCorrections corrections) {
  HWY_DYNAMIC_DISPATCH(adamw_update)
  (values.data(), gradient.data(), mean.data(), square.data(), values.size(), rates, corrections);
}

}  // namespace manywing
#endif
