#include "kernels/cpu/sampling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sampling.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

constexpr size_t kCounters = Key::kGroup / 4;

struct RoundKeys {
  explicit RoundKeys(Key from) : key(from) {
    auto key0 = static_cast<uint32_t>(key.bits());
    auto key1 = static_cast<uint32_t>(key.bits() >> 32);
    for (uint32_t round = 0; round < of_rounds.size(); ++round)
      of_rounds[round] = {key0 + round * kPhiloxKeyStep0, key1 + round * kPhiloxKeyStep1};
  }

  Key key;
  std::array<std::pair<uint64_t, uint64_t>, 10> of_rounds;
};

/// Key::uniform for the units [first, first + Key::kGroup): Philox4x32-10 on 16 counters side by side.
HWY_INLINE void uniform_group(const RoundKeys& keys, uint32_t row, size_t first, float* HWY_RESTRICT out) {
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < Key::kGroup; ++i) out[i] = keys.key.uniform(row, first + i);
#else
  // Each word lies in the low half of a pair, whose high half the multiplication ignores. That saves all shuffles.
  const hn::RebindToUnsigned<Wide> d;
  const hn::Repartition<uint64_t, decltype(d)> pairs;
  using Pairs = decltype(hn::Zero(pairs));
  struct Block {
    Pairs x0, x1, x2, x3;
  };
  const auto mixed = [=](const Block& block, Pairs key0, Pairs key1) HWY_ATTR {
    const Pairs product0 = hn::MulEven(hn::BitCast(d, block.x0), hn::Set(d, kPhiloxFactor0));
    const Pairs product2 = hn::MulEven(hn::BitCast(d, block.x2), hn::Set(d, kPhiloxFactor1));
    return Block{hn::Xor3(hn::ShiftRight<32>(product2), block.x1, key0), product2,
                 hn::Xor3(hn::ShiftRight<32>(product0), block.x3, key1), product0};
  };
  const auto store = [=](Pairs even, Pairs odd, float* to) HWY_ATTR {
    const auto words = hn::OddEven(hn::BitCast(d, hn::ShiftLeft<32>(odd)), hn::BitCast(d, even));
    const auto whole = hn::ConvertTo(Wide(), hn::BitCast(hn::RebindToSigned<Wide>(), hn::ShiftRight<8>(words)));
    hn::StoreU(hn::Mul(whole, hn::Set(Wide(), 0x1p-24F)), Wide(), to);
  };
  const auto steps = hn::Iota(d, 0);
  for (size_t i = 0; i < kCounters; i += hn::Lanes(d)) {
    const Pairs counters = hn::BitCast(pairs, hn::Add(steps, hn::Set(d, static_cast<uint32_t>(first / 4 + i))));
    Block even{counters, hn::Set(pairs, row), hn::Zero(pairs), hn::Zero(pairs)};
    Block odd{hn::ShiftRight<32>(counters), even.x1, even.x2, even.x3};
#pragma GCC unroll 10
    for (const auto& [key0, key1] : keys.of_rounds) {
      even = mixed(even, hn::Set(pairs, key0), hn::Set(pairs, key1));
      odd = mixed(odd, hn::Set(pairs, key0), hn::Set(pairs, key1));
    }
    store(even.x0, odd.x0, out + i);
    store(even.x1, odd.x1, out + i + kCounters);
    store(even.x2, odd.x2, out + i + 2 * kCounters);
    store(even.x3, odd.x3, out + i + 3 * kCounters);
  }
#endif
}

/// out = combine(tag, in, uniform numbers)
template <class Combine>
HWY_INLINE void with_uniform(ConstWindow in, Noise noise, Window out, const Combine& combine) {
  constexpr size_t kPiece = 4 * Key::kGroup;
  const RoundKeys keys(noise.key);
  HWY_ALIGN float uniform[kPiece];
  for (size_t r = 0; r < in.rows; ++r) {
    for (size_t first = 0; first < in.columns; first += kPiece) {
      const size_t count = std::min(kPiece, in.columns - first);
      for (size_t i = 0; i < count; i += Key::kGroup) uniform_group(keys, noise.rows[r], first + i, uniform + i);
      for_lanes(count, [&uniform, &combine, from = &in(r, first), to = &out(r, first)](auto d, size_t i) HWY_ATTR {
        hn::StoreU(combine(d, hn::LoadU(d, from + i), hn::LoadU(d, uniform + i)), d, to + i);
      });
    }
  }
}

HWY_FLATTEN void sample_rows(ConstWindow probability, Noise noise, Window sample) {
  with_uniform(probability, noise, sample,
               [](auto d, auto value, auto uniform) HWY_ATTR { return bernoulli_sample(d, value, uniform); });
}

HWY_FLATTEN void drop_rows(Window x, float rate, Noise noise) {
  const float gain = 1 / (1 - rate);
  with_uniform(x, noise, x,
               [=](auto d, auto value, auto uniform) HWY_ATTR { return after_dropout(d, value, uniform, rate, gain); });
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(sample_rows);
HWY_EXPORT(drop_rows);

void sample_bernoulli(ConstWindow probability, Noise noise, Window sample) {
  HWY_DYNAMIC_DISPATCH(sample_rows)(probability, noise, sample);
}

void drop_out(Window x, float rate, Noise noise) {
  if (rate > 0) HWY_DYNAMIC_DISPATCH(drop_rows)(x, rate, noise);
}

void drop_out_sparse(RowStore& x, float rate, Noise noise) {
  if (rate == 0) return;
  const float gain = 1 / (1 - rate);
  for (size_t r = 0; r < x.rows(); ++r) {
    const auto values = x.values(r);
    const auto indices = x.window().indices(r);
    for (size_t i = 0; i < indices.size(); ++i) {
      values[i] = noise.key.uniform(noise.rows[r], indices[i]) < rate ? 0 : values[i] * gain;
    }
  }
}

}  // namespace manywing
#endif
