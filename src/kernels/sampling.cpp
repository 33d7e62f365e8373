#include "kernels/sampling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sampling.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

constexpr size_t kCounters = Key::kGroup / 4;

/// Key::uniform for the units [first, first + Key::kGroup): Philox4x32-10 on 16 counters side by side.
HWY_INLINE void uniform_group(Key key, uint32_t row, size_t first, float* HWY_RESTRICT out) {
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < Key::kGroup; ++i) out[i] = key.uniform(row, first + i);
#else
  const hn::RebindToUnsigned<Wide> d;
  const hn::Repartition<uint64_t, decltype(d)> pairs;
  using Words = decltype(hn::Zero(d));
  const auto multiply = [=](Words x, uint32_t factor, Words& high, Words& low) HWY_ATTR {
    const auto even = hn::MulEven(x, hn::Set(d, factor));
    const auto odd = hn::MulEven(hn::BitCast(d, hn::ShiftRight<32>(hn::BitCast(pairs, x))), hn::Set(d, factor));
    high = hn::OddEven(hn::BitCast(d, odd), hn::BitCast(d, hn::ShiftRight<32>(even)));
    low = hn::OddEven(hn::BitCast(d, hn::ShiftLeft<32>(odd)), hn::BitCast(d, even));
  };
  const auto store = [=](Words x, float* to) HWY_ATTR {
    const auto whole = hn::ConvertTo(Wide(), hn::BitCast(hn::RebindToSigned<Wide>(), hn::ShiftRight<8>(x)));
    hn::StoreU(hn::Mul(whole, hn::Set(Wide(), 0x1p-24F)), Wide(), to);
  };
  for (size_t i = 0; i < kCounters; i += hn::Lanes(d)) {
    Words x0 = hn::Iota(d, static_cast<uint32_t>(first / 4 + i));
    Words x1 = hn::Set(d, row);
    Words x2 = hn::Zero(d);
    Words x3 = hn::Zero(d);
    auto key0 = static_cast<uint32_t>(key.bits());
    auto key1 = static_cast<uint32_t>(key.bits() >> 32);
    for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
      Words high0, low0, high2, low2;
      multiply(x0, 0xD2511F53U, high0, low0);
      multiply(x2, 0xCD9E8D57U, high2, low2);
      x0 = hn::Xor(high2, hn::Xor(x1, hn::Set(d, key0)));
      x2 = hn::Xor(high0, hn::Xor(x3, hn::Set(d, key1)));
      x1 = low2;
      x3 = low0;
    }
    store(x0, out + i);
    store(x1, out + i + kCounters);
    store(x2, out + i + 2 * kCounters);
    store(x3, out + i + 3 * kCounters);
  }
#endif
}

/// out = combine(tag, in, uniform numbers), over one row.
template <class Combine>
HWY_INLINE void with_uniform(std::span<const float> in, Key key, uint32_t row, float* out, const Combine& combine) {
  HWY_ALIGN float uniform[Key::kGroup];
  for (size_t first = 0; first < in.size(); first += Key::kGroup) {
    uniform_group(key, row, first, uniform);
    for_lanes(std::min(Key::kGroup, in.size() - first), [&](auto d, size_t i) HWY_ATTR {
      hn::StoreU(combine(d, hn::LoadU(d, in.data() + first + i), hn::LoadU(d, uniform + i)), d, out + first + i);
    });
  }
}

void sample_row(std::span<const float> probability, Key key, uint32_t row, float* sample) {
  with_uniform(probability, key, row, sample, [](auto d, auto value, auto uniform) HWY_ATTR {
    return hn::IfThenElseZero(hn::Lt(uniform, value), hn::Set(d, 1.0F));
  });
}

void drop_row(std::span<float> x, float rate, Key key, uint32_t row) {
  const float gain = 1 / (1 - rate);
  with_uniform(x, key, row, x.data(), [=](auto d, auto value, auto uniform) HWY_ATTR {
    return hn::IfThenZeroElse(hn::Lt(uniform, hn::Set(d, rate)), hn::Mul(value, hn::Set(d, gain)));
  });
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(sample_row);
HWY_EXPORT(drop_row);

void sample_bernoulli(ConstWindow probability, Noise noise, Window sample) {
  for (size_t r = 0; r < probability.rows; ++r) {
    HWY_DYNAMIC_DISPATCH(sample_row)(probability.row(r), noise.key, noise.rows[r], sample.row(r).data());
  }
}

void drop_out(Window x, float rate, Noise noise) {
  if (rate == 0) return;
  for (size_t r = 0; r < x.rows; ++r) HWY_DYNAMIC_DISPATCH(drop_row)(x.row(r), rate, noise.key, noise.rows[r]);
}

void drop_out(RowStore& x, float rate, Noise noise) {
  if (rate == 0) return;
  const float gain = 1 / (1 - rate);
  for (size_t r = 0; r < x.rows(); ++r) {
    const auto values = x.values(r);
    if (!x.is_sparse()) HWY_DYNAMIC_DISPATCH(drop_row)(values, rate, noise.key, noise.rows[r]);
    const auto indices = x.window().indices(r);
    for (size_t i = 0; i < indices.size(); ++i) {
      values[i] = noise.key.uniform(noise.rows[r], indices[i]) < rate ? 0 : values[i] * gain;
    }
  }
}

}  // namespace manywing
#endif
