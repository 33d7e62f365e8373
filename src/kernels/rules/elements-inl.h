// What happens to each value, for vectors of any width. It is included inside a namespace that has `hn`: once for each
// of Highway's targets, and once with single numbers for the GPU. So it has no guard, and includes nothing.

/// This bound changes no sum of floats, and keeps products of the results clear of the slow subnormal range.
constexpr float kLargestExponent = 36;

/// Within that bound 2^n is a normal float, so this needs half the instructions of Highway's Exp.
template <class D, class V>
MANYWING_ELEMENT V bounded_exp(D d, V x) {
  const hn::RebindToSigned<D> integers;
  x = hn::Clamp(x, hn::Set(d, -kLargestExponent), hn::Set(d, kLargestExponent));
  // Adding 1.5 * 2^23 rounds to the whole number n, and leaves it in the low bits with the exponent's bias.
  const V rounder = hn::Set(d, 0x1.8p23F + 127);
  const V biased = hn::MulAdd(x, hn::Set(d, 1.44269504F), rounder);
  const V n = hn::Sub(biased, rounder);
  // x - n log 2, with the logarithm in two parts of which the first multiplies exactly.
  const V rest = hn::MulAdd(n, hn::Set(d, 2.12194440e-4F), hn::NegMulAdd(n, hn::Set(d, 0.693359375F), x));
  V series = hn::MulAdd(hn::Set(d, 1.0F / 720), rest, hn::Set(d, 1.0F / 120));
  series = hn::MulAdd(series, rest, hn::Set(d, 1.0F / 24));
  series = hn::MulAdd(series, rest, hn::Set(d, 1.0F / 6));
  series = hn::MulAdd(series, rest, hn::Set(d, 0.5F));
  series = hn::MulAdd(series, rest, hn::Set(d, 1.0F));
  series = hn::MulAdd(series, rest, hn::Set(d, 1.0F));
  return hn::Mul(series, hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(integers, biased))));
}

template <class D, class V>
MANYWING_ELEMENT V sigmoid(D d, V x) {
  const V one = hn::Set(d, 1.0F);
  return hn::Div(one, hn::Add(one, bounded_exp(d, hn::Neg(x))));
}

/// log(1 + exp(x))
template <class D, class V>
MANYWING_ELEMENT V softplus(D d, V x) {
  return hn::Add(hn::Max(x, hn::Zero(d)), hn::Log1p(d, bounded_exp(d, hn::Neg(hn::Abs(x)))));
}

template <class D, class V>
MANYWING_ELEMENT V rectified(D d, V x) {
  return hn::IfThenZeroElse(hn::Lt(x, hn::Zero(d)), x);
}

// The slopes, from a unit's `output` after dropout, which kept a share `kept` of the units and scaled them up.

template <class D, class V>
MANYWING_ELEMENT V sigmoid_slope(D d, V output, float kept) {
  return hn::Mul(output, hn::NegMulAdd(output, hn::Set(d, kept), hn::Set(d, 1.0F)));
}

template <class D, class V>
MANYWING_ELEMENT V rectifier_slope(D d, V output, float kept) {
  return hn::IfThenElseZero(hn::Gt(output, hn::Zero(d)), hn::Set(d, 1 / kept));
}

template <class D, class V>
MANYWING_ELEMENT V bernoulli_sample(D d, V probability, V uniform) {
  return hn::IfThenElseZero(hn::Lt(uniform, probability), hn::Set(d, 1.0F));
}

/// `gain` is 1 / (1 - rate).
template <class D, class V>
MANYWING_ELEMENT V after_dropout(D d, V value, V uniform, float rate, float gain) {
  return hn::IfThenZeroElse(hn::Lt(uniform, hn::Set(d, rate)), hn::Mul(value, hn::Set(d, gain)));
}

/// The code of the bins from `j` on, for the `count` values of a row.
template <class D>
MANYWING_ELEMENT auto bin_code(D d, const float* values, size_t count, ConstWindow bins, size_t j) {
  const hn::RebindToSigned<D> whole;
  const auto last = hn::Set(whole, static_cast<std::int32_t>(count - 1));
  const auto column = hn::Clamp(hn::ConvertTo(whole, hn::LoadU(d, &bins(kBinColumn, j))), hn::Zero(whole), last);
  const auto offset = hn::Sub(hn::GatherIndex(d, values, column), hn::LoadU(d, &bins(kBinMiddle, j)));
  const auto rise = hn::Mul(offset, hn::LoadU(d, &bins(kBinSlope, j)));
  return hn::Clamp(rise, hn::LoadU(d, &bins(kBinLeast, j)), hn::LoadU(d, &bins(kBinMost, j)));
}

/// `velocity` may be null.
template <class D>
MANYWING_ELEMENT void move_by_momentum(D d, MomentumFactors by, float* values, const float* gradient, float* velocity,
                                       size_t i) {
  const auto value = hn::LoadU(d, values + i);
  auto change = hn::MulAdd(hn::LoadU(d, gradient + i), hn::Set(d, by.gradient), hn::Mul(value, hn::Set(d, by.value)));
  if (velocity != nullptr) {
    change = hn::MulAdd(hn::LoadU(d, velocity + i), hn::Set(d, by.velocity), change);
    hn::StoreU(change, d, velocity + i);
  }
  hn::StoreU(hn::Add(value, change), d, values + i);
}

template <class D, class V>
MANYWING_ELEMENT V blend_into(D d, float* average, V latest, AdamFactors::Blend by) {
  const V result = hn::MulAdd(latest, hn::Set(d, by.latest), hn::Mul(hn::LoadU(d, average), hn::Set(d, by.kept)));
  hn::StoreU(result, d, average);
  return result;
}

template <class D>
MANYWING_ELEMENT void move_by_adamw(D d, AdamFactors by, float* values, const float* gradient, float* mean,
                                    float* square, size_t i) {
  const auto slope = hn::Mul(hn::LoadU(d, gradient + i), hn::Set(d, by.gradient));
  const auto first = blend_into(d, mean + i, slope, by.mean);
  const auto second = blend_into(d, square + i, hn::Mul(slope, slope), by.square);
  const auto direction = hn::Div(first, hn::Add(hn::Sqrt(second), hn::Set(d, by.epsilon)));
  const auto shrunk = hn::Mul(hn::LoadU(d, values + i), hn::Set(d, by.value));
  hn::StoreU(hn::NegMulAdd(direction, hn::Set(d, by.step), shrunk), d, values + i);
}
