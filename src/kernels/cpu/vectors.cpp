#include "kernels/cpu/vectors.h"

#include <array>
#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/vectors.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

float sum(const float* x, size_t count) {
  return sum_lanes(count, [=](auto d, size_t i) HWY_ATTR { return hn::LoadU(d, x + i); });
}

float dot(const float* x, const float* y, size_t count) {
  return sum_lanes(count, [=](auto d, size_t i) HWY_ATTR { return hn::Mul(hn::LoadU(d, x + i), hn::LoadU(d, y + i)); });
}

void affine(const float* x, float scale, float shift, float* y, size_t count) {
  for_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(hn::MulAdd(hn::LoadU(d, x + i), hn::Set(d, scale), hn::Set(d, shift)), d, y + i);
  });
}

void add_scaled(const float* x, float scale, float* y, size_t count) {
  for_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(hn::MulAdd(hn::LoadU(d, x + i), hn::Set(d, scale), hn::LoadU(d, y + i)), d, y + i);
  });
}

HWY_FLATTEN void add_scaled_rows(ConstWindow x, const float* scales, Window y) {
  for (size_t r = 0; r < x.rows; ++r) add_scaled(&x(r, 0), scales[r], &y(r, 0), x.columns);
}

void scale_by_squares(float* x, const float* factors, size_t count) {
  for_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    const auto factor = hn::LoadU(d, factors + i);
    hn::StoreU(hn::Mul(hn::LoadU(d, x + i), hn::Mul(factor, factor)), d, x + i);
  });
}

float subtract(const float* x, const float* y, float* difference, size_t count) {
  return sum_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    const auto result = hn::Sub(hn::LoadU(d, x + i), hn::LoadU(d, y + i));
    hn::StoreU(result, d, difference + i);
    return hn::Mul(result, result);
  });
}

bool all_within(const float* x, float bound, size_t count) {
  return 0 == sum_lanes(count, [=](auto d, size_t i) HWY_ATTR {
           return hn::IfThenZeroElse(hn::Le(hn::Abs(hn::LoadU(d, x + i)), hn::Set(d, bound)), hn::Set(d, 1.0F));
         });
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(sum);
HWY_EXPORT(dot);
HWY_EXPORT(affine);
HWY_EXPORT(add_scaled);
HWY_EXPORT(add_scaled_rows);
HWY_EXPORT(scale_by_squares);
HWY_EXPORT(subtract);
HWY_EXPORT(all_within);

float sum(std::span<const float> x) { return HWY_DYNAMIC_DISPATCH(sum)(x.data(), x.size()); }

float dot(std::span<const float> x, std::span<const float> y) {
  return HWY_DYNAMIC_DISPATCH(dot)(x.data(), y.data(), x.size());
}

void affine(std::span<const float> x, float scale, float shift, std::span<float> y) {
  HWY_DYNAMIC_DISPATCH(affine)(x.data(), scale, shift, y.data(), x.size());
}

void add_scaled(std::span<const float> x, float scale, std::span<float> y) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(x.data(), scale, y.data(), x.size());
}

void add_scaled_rows(ConstWindow x, std::span<const float> scales, Window y) {
  HWY_DYNAMIC_DISPATCH(add_scaled_rows)(x, scales.data(), y);
}

void scale_by_squares(std::span<float> x, std::span<const float> factors) {
  HWY_DYNAMIC_DISPATCH(scale_by_squares)(x.data(), factors.data(), x.size());
}

float subtract(std::span<const float> x, std::span<const float> y, std::span<float> difference) {
  return HWY_DYNAMIC_DISPATCH(subtract)(x.data(), y.data(), difference.data(), x.size());
}

bool all_within(std::span<const float> x, float bound) {
  return HWY_DYNAMIC_DISPATCH(all_within)(x.data(), bound, x.size());
}

double precise_dot(std::span<const float> x, std::span<const float> y) {
  // Several sums, so that an addition need not wait for the one before.
  std::array<double, 8> sums{};
  size_t i = 0;
  for (; i + sums.size() <= x.size(); i += sums.size()) {
    for (size_t j = 0; j < sums.size(); ++j) sums[j] += static_cast<double>(x[i + j]) * y[i + j];
  }
  for (; i < x.size(); ++i) sums[0] += static_cast<double>(x[i]) * y[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

void normalize_softly(std::span<float> x, float softness) {
  softness == 0 ? normalize(x) : scale(x, 1 / std::sqrt(dot(x, x) + softness));
}

void normalize(std::span<float> x) {
  // In double, where the square of any float neither overflows nor vanishes.
  const double squares = precise_dot(x, x);
  if (squares == 0) return;
  const double factor = 1 / std::sqrt(squares);
  for (float& value : x) value = static_cast<float>(value * factor);
}

void add_bias(Window x, std::span<const float> bias) {
  for (size_t r = 0; r < x.rows; ++r) add_scaled(bias, 1, x.row(r));
}

}  // namespace manywing
#endif
