#include "kernels/cpu/packing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/packing.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

constexpr size_t kAhead = 256;

void copy_words(ConstWindow source, Window target) {
  for (size_t r = 0; r < source.rows; ++r) {
    const float* from = source.row(r).data();
    float* to = target.row(r).data();
    for_overlapping_lanes(source.columns, [=](auto d, size_t i) HWY_ATTR {
      claim_line(to + i, kAhead);
      hn::StoreU(hn::LoadU(d, from + i), d, to + i);
    });
  }
}

#if HWY_TARGET != HWY_SCALAR
/// Four values from each of the rows 0, 4, 8 and so on. Loading them like this takes the place of two shuffles.
template <class D>
HWY_INLINE auto load_quarters(D d, const float* first, size_t stride) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::LoadU(d, first);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_quarters(half, first + hn::MaxLanes(half) * stride, stride),
                       load_quarters(half, first, stride));
  }
}

/// The source has at least as many rows as `d` has lanes, and four columns. The last blocks overlap the others.
template <class D>
HWY_INLINE void transpose_blocks(D d, ConstWindow source, Window target) {
  const hn::Repartition<uint64_t, D> halves;
  for (size_t next_row = 0; next_row < source.rows; next_row += hn::Lanes(d)) {
    const size_t r = std::min(next_row, source.rows - hn::Lanes(d));
    for (size_t next_column = 0; next_column < source.columns; next_column += 4) {
      const size_t c = std::min(next_column, source.columns - 4);
      const auto row = [&](size_t i) HWY_ATTR { return load_quarters(d, &source(r + i, c), source.stride); };
      const auto store = [&](size_t i, auto first, auto second) HWY_ATTR {
        const auto a = hn::BitCast(halves, first);
        const auto b = hn::BitCast(halves, second);
        hn::StoreU(hn::BitCast(d, hn::InterleaveLower(halves, a, b)), d, &target(c + i, r));
        hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(halves, a, b)), d, &target(c + i + 1, r));
      };
      const auto row0 = row(0), row1 = row(1), row2 = row(2), row3 = row(3);
      store(0, hn::InterleaveLower(d, row0, row1), hn::InterleaveLower(d, row2, row3));
      store(2, hn::InterleaveUpper(d, row0, row1), hn::InterleaveUpper(d, row2, row3));
    }
  }
}
#endif

HWY_FLATTEN void transpose_words(ConstWindow source, Window target) {
#if HWY_TARGET != HWY_SCALAR
  if (source.columns >= 4 && source.rows >= kLanes) return transpose_blocks(Wide(), source, target);
  if (source.columns >= 4 && source.rows >= 4) return transpose_blocks(hn::FixedTag<float, 4>(), source, target);
#endif
  for (size_t r = 0; r < source.rows; ++r) {
    for (size_t c = 0; c < source.columns; ++c) target(c, r) = source(r, c);
  }
}

/// Leaves each value's 16 bits in the upper half of its word.
template <bool kIsFixed, class D, class V>
HWY_INLINE auto rounded(D d, V values) {
  const hn::RebindToUnsigned<D> words;
  if constexpr (kIsFixed) {
    return hn::ShiftLeft<16>(hn::BitCast(words, hn::NearestInt(hn::Mul(values, hn::Set(d, kFixedOne)))));
  } else {
    return hn::Add(hn::BitCast(words, values), hn::Set(words, 0x8000U));
  }
}

template <bool kIsFixed, class D, class V>
HWY_INLINE V pair(D d, V first, V second) {
  const auto high = hn::And(rounded<kIsFixed>(d, first), hn::Set(hn::RebindToUnsigned<D>(), 0xffff0000U));
  return hn::BitCast(d, hn::Or(high, hn::ShiftRight<16>(rounded<kIsFixed>(d, second))));
}

template <bool kIsFixed>
HWY_INLINE void pair_values(const float* first, const float* second, size_t count, float* pairs) {
  for_overlapping_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(pair<kIsFixed>(d, hn::LoadU(d, first + i), hn::LoadU(d, second + i)), d, pairs + i);
  });
}

template <bool kIsFixed>
HWY_INLINE void pair_with_zeros(const float* first, size_t count, float* pairs) {
  for_overlapping_lanes(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(pair<kIsFixed>(d, hn::LoadU(d, first + i), hn::Zero(d)), d, pairs + i);
  });
}

template <bool kIsFixed>
HWY_INLINE void pair_rows_as(ConstWindow source, Window target) {
  const size_t pairs = pairs_in(source.rows);
  for (size_t r = 0; r < source.rows / 2; ++r)
    pair_values<kIsFixed>(&source(r, 0), &source(r + pairs, 0), source.columns, &target(r, 0));
  if (source.rows % 2 == 1) pair_with_zeros<kIsFixed>(&source(pairs - 1, 0), source.columns, &target(pairs - 1, 0));
}

template <bool kIsFixed>
HWY_INLINE void pair_columns_as(ConstWindow source, Window target) {
  const size_t pairs = pairs_in(source.columns);
  for (size_t r = 0; r < source.rows; ++r) {
    pair_values<kIsFixed>(&source(r, 0), &source(r, 0) + pairs, source.columns / 2, &target(r, 0));
    if (source.columns % 2 == 1) pair_with_zeros<kIsFixed>(&source(r, pairs - 1), 1, &target(r, pairs - 1));
  }
}

void pair_rows(Engine engine, ConstWindow source, Window target) {
  engine == Engine::kFixedPoint ? pair_rows_as<true>(source, target) : pair_rows_as<false>(source, target);
}

void pair_columns(Engine engine, ConstWindow source, Window target) {
  engine == Engine::kFixedPoint ? pair_columns_as<true>(source, target) : pair_columns_as<false>(source, target);
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(copy_words);
HWY_EXPORT(transpose_words);
HWY_EXPORT(pair_rows);
HWY_EXPORT(pair_columns);

void copy_words(ConstWindow source, Window target) { HWY_DYNAMIC_DISPATCH(copy_words)(source, target); }
void transpose_words(ConstWindow source, Window target) { HWY_DYNAMIC_DISPATCH(transpose_words)(source, target); }
void pair_rows(Engine engine, ConstWindow source, Window target) {
  HWY_DYNAMIC_DISPATCH(pair_rows)(engine, source, target);
}
void pair_columns(Engine engine, ConstWindow source, Window target) {
  HWY_DYNAMIC_DISPATCH(pair_columns)(engine, source, target);
}

}  // namespace manywing
#endif
