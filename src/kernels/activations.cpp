#include "kernels/activations.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/activations.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

/// This bound changes no sum of floats, and keeps products of the results clear of the slow subnormal range.
constexpr float kLargestExponent = 36;

/// Within that bound 2^n is a normal float, so this needs half the instructions of Highway's Exp.
template <class D, class V>
HWY_INLINE V bounded_exp(D d, V x) {
  const hn::RebindToSigned<D> integers;
  x = hn::Clamp(x, hn::Set(d, -kLargestExponent), hn::Set(d, kLargestExponent));
  // Adding 1.5 * 2^23 rounds to the whole number n, and leaves it in the low bits with the exponent's bias.
  const V rounder = hn::Set(d, 0x1.8p23F + 127);
  const V biased = hn::MulAdd(x, hn::Set(d, 1.44269504F), rounder);
  const V n = hn::Sub(biased, rounder);
  // x - n log 2, with the logarithm in two parts of which the first multiplies exactly.
  const V rest = hn::MulAdd(n, hn::Set(d, 2.12194440e-4F), hn::NegMulAdd(n, hn::Set(d, 0.693359375F), x));
  V series = hn::Set(d, 1.0F / 720);
#pragma GCC unroll 6
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = hn::MulAdd(series, rest, hn::Set(d, term));
  return hn::Mul(series, hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(integers, biased))));
}

template <class D, class V>
HWY_INLINE V sigmoid(D d, V x) {
  const V one = hn::Set(d, 1.0F);
  return hn::Div(one, hn::Add(one, bounded_exp(d, hn::Neg(x))));
}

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
      hn::StoreU(hn::IfThenZeroElse(hn::Lt(value, hn::Zero(d)), value), d, row + i);
    });
  }
}

void rectify_backward(Window gradient, ConstWindow output, float kept) {
  for (size_t r = 0; r < gradient.rows; ++r) {
    float* to = gradient.row(r).data();
    const float* from = output.row(r).data();
    for_lanes(gradient.columns, [=](auto d, size_t i) HWY_ATTR {
      const auto slope = hn::IfThenElseZero(hn::Gt(hn::LoadU(d, from + i), hn::Zero(d)), hn::Set(d, 1 / kept));
      hn::StoreU(hn::Mul(hn::LoadU(d, to + i), slope), d, to + i);
    });
  }
}

float sigmoid_with_softplus(float* x, size_t count) {
  return sum_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    const auto value = hn::LoadU(d, x + i);
    hn::StoreU(sigmoid(d, value), d, x + i);
    return hn::Add(hn::Max(value, hn::Zero(d)), hn::Log1p(d, bounded_exp(d, hn::Neg(hn::Abs(value)))));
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

void sigmoid_backward(Window gradient, ConstWindow output, float kept) {
  for (size_t r = 0; r < gradient.rows; ++r) {
    float* to = gradient.row(r).data();
    const float* from = output.row(r).data();
    for_lanes(gradient.columns, [=](auto d, size_t i) HWY_ATTR {
      const auto value = hn::LoadU(d, from + i);
      const auto slope = hn::Mul(value, hn::NegMulAdd(value, hn::Set(d, kept), hn::Set(d, 1.0F)));
      hn::StoreU(hn::Mul(hn::LoadU(d, to + i), slope), d, to + i);
    });
  }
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
