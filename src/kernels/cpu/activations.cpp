#include "kernels/cpu/activations.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/activations.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

void add_bias_sigmoid(Window x, const float* bias) {
  for (size_t r = 0; r < x.rows; ++r) {
    float* row = x.row(r).data();
    for_lanes(x.columns, [=](auto d, size_t i) HWY_ATTR {
      hn::StoreU(sigmoid(d, hn::Add(hn::LoadU(d, row + i), hn::LoadU(d, bias + i))), d, row + i);
    });
  }
}

void add_bias_rectify(Window x, const float* bias) {
  for (size_t r = 0; r < x.rows; ++r) {
    float* row = x.row(r).data();
    for_lanes(x.columns, [=](auto d, size_t i) HWY_ATTR {
      const auto value = hn::Add(hn::LoadU(d, row + i), hn::LoadU(d, bias + i));
      hn::StoreU(rectified(d, value), d, row + i);
    });
  }
}

HWY_INLINE void multiply_by_slopes(Window gradient, ConstWindow output, auto slope_at) {
  for (size_t r = 0; r < gradient.rows; ++r) {
    float* to = gradient.row(r).data();
    const float* from = output.row(r).data();
    for_lanes(gradient.columns, [=](auto d, size_t i) HWY_ATTR {
      hn::StoreU(hn::Mul(hn::LoadU(d, to + i), slope_at(d, hn::LoadU(d, from + i))), d, to + i);
    });
  }
}

void sigmoid_backward(Window gradient, ConstWindow output, float kept) {
  multiply_by_slopes(gradient, output, [=](auto d, auto value) HWY_ATTR { return sigmoid_slope(d, value, kept); });
}

void rectify_backward(Window gradient, ConstWindow output, float kept) {
  multiply_by_slopes(gradient, output, [=](auto d, auto value) HWY_ATTR { return rectifier_slope(d, value, kept); });
}

float sigmoid_with_softplus(float* x, size_t count) {
  return sum_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    const auto value = hn::LoadU(d, x + i);
    hn::StoreU(sigmoid(d, value), d, x + i);
    return softplus(d, value);
  });
}

HWY_INLINE float largest(const float* x, size_t count) {
  const Wide d;
  auto lanes = hn::Set(d, x[0]);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) lanes = hn::Max(lanes, hn::LoadU(d, x + i));
  float result = hn::GetLane(hn::MaxOfLanes(d, lanes));
  for (; i < count; ++i) result = std::max(result, x[i]);
  return result;
}

float exponentiate(float* x, size_t count, float shift) {
  return sum_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    const auto value = bounded_exp(d, hn::Add(hn::LoadU(d, x + i), hn::Set(d, shift)));
    hn::StoreU(value, d, x + i);
    return value;
  });
}

double softmax(float* x, size_t count, float total) {
  const float top = largest(x, count);
  const float exponentials = exponentiate(x, count, -top);
  const float factor = total / exponentials;
  for_lanes(count,
            [=](auto d, size_t i) HWY_ATTR { hn::StoreU(hn::Mul(hn::LoadU(d, x + i), hn::Set(d, factor)), d, x + i); });
  return top + std::log(static_cast<double>(exponentials));
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(add_bias_sigmoid);
HWY_EXPORT(sigmoid_with_softplus);
HWY_EXPORT(exponentiate);
HWY_EXPORT(softmax);
HWY_EXPORT(sigmoid_backward);
HWY_EXPORT(add_bias_rectify);
HWY_EXPORT(rectify_backward);

void add_bias_rectify(Window x, std::span<const float> bias) { HWY_DYNAMIC_DISPATCH(add_bias_rectify)(x, bias.data()); }
void rectify_backward(Window gradient, ConstWindow output, float kept) {
  HWY_DYNAMIC_DISPATCH(rectify_backward)(gradient, output, kept);
}

void add_bias_sigmoid(Window x, std::span<const float> bias) { HWY_DYNAMIC_DISPATCH(add_bias_sigmoid)(x, bias.data()); }

float sigmoid_with_softplus(std::span<float> x) {
  return HWY_DYNAMIC_DISPATCH(sigmoid_with_softplus)(x.data(), x.size());
}

float exponentiate(std::span<float> x) { return HWY_DYNAMIC_DISPATCH(exponentiate)(x.data(), x.size(), 0); }

double softmax(std::span<float> x, float total) { return HWY_DYNAMIC_DISPATCH(softmax)(x.data(), x.size(), total); }

void sigmoid_backward(Window gradient, ConstWindow output, float kept) {
  HWY_DYNAMIC_DISPATCH(sigmoid_backward)(gradient, output, kept);
}

}  // namespace manywing
#endif
