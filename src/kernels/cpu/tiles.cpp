#include "kernels/cpu/tiles.h"

#include "kernels/processor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tiles.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

// The one instruction in which the engines differ.

struct FloatSum {
  static HWY_INLINE Vector add(Vector a, Vector b, Vector sum) { return hn::MulAdd(a, b, sum); }
};

/// What vdpbf16ps does. A product of two bfloat16 is exact in float32, so it needs no fused multiply-add.
struct EmulatedPairSum {
  static HWY_INLINE Vector add(Vector a, Vector b, Vector sum) {
    const hn::RebindToUnsigned<Wide> words;
    const auto high = [=](Vector x) HWY_ATTR { return hn::And(x, hn::BitCast(Wide(), hn::Set(words, 0xffff0000U))); };
    const auto low = [=](Vector x) HWY_ATTR { return hn::BitCast(Wide(), hn::ShiftLeft<16>(hn::BitCast(words, x))); };
    return hn::MulAdd(low(a), low(b), hn::MulAdd(high(a), high(b), sum));
  }
};

#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
struct PairSum {
  static HWY_INLINE Vector add(Vector a, Vector b, Vector sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};
#else
using PairSum = EmulatedPairSum;
#endif

/// Its sums are whole numbers, which the registers hold in place of floats.
struct FixedSum {
  using Wholes = hn::RebindToSigned<Wide>;

  static HWY_INLINE Vector add(Vector a, Vector b, Vector sum) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
#else
    const auto left = hn::BitCast(Wholes(), a);
    const auto right = hn::BitCast(Wholes(), b);
#if HWY_ARCH_X86_64 && HWY_TARGET == HWY_AVX2
    const decltype(left) both{_mm256_madd_epi16(left.raw, right.raw)};
#else
    const auto high = [](auto x) HWY_ATTR { return hn::ShiftRight<16>(x); };
    const auto low = [](auto x) HWY_ATTR { return hn::ShiftRight<16>(hn::ShiftLeft<16>(x)); };
    const auto both = hn::Add(hn::Mul(high(left), high(right)), hn::Mul(low(left), low(right)));
#endif
    return hn::BitCast(Wide(), hn::Add(both, hn::BitCast(Wholes(), sum)));
#endif
  }

  static HWY_INLINE Vector added_to(Vector before, Vector sum) {
    const Wide d;
    return hn::MulAdd(hn::ConvertTo(d, hn::BitCast(Wholes(), sum)), hn::Set(d, 1 / (kFixedOne * kFixedOne)), before);
  }
};

/// The part of the result that one tile computes.
struct Place {
  size_t row;
  size_t column;
  /// From `column` to the tile's last vector. At the end of a row that overlaps the one before it, with equal results.
  size_t last_offset;
};

template <class Sum, size_t kRows, size_t kVectors>
HWY_NOINLINE void tile(std::span<const Term> terms, const Place& place, const Window& c, Write write,
                       Lookahead& ahead) {
  const Wide d;
  const auto offset = [last = place.last_offset](size_t v) { return v + 1 < kVectors ? v * kLanes : last; };
  float* const corner = &c(place.row, place.column);
  const size_t stride = c.stride;
  const auto before = [=](size_t i) HWY_ATTR {
    return write == Write::kAdd ? hn::LoadU(d, corner + i / kVectors * stride + offset(i % kVectors)) : hn::Zero(d);
  };
  constexpr bool kIsFixed = std::is_same_v<Sum, FixedSum>;
  Vector sums[kRows][kVectors];
#pragma GCC unroll 32
  for (size_t i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = kIsFixed ? hn::Zero(d) : before(i);
  for (const Term term : terms) {
    const float* a = term.a + place.row * term.a_row_step;
    const float* b = term.b + place.column;
    Lookahead::Run run = ahead.take(term.depth);
    for (size_t k = term.depth; k > 0; --k, a += term.a_depth_step, b += term.b_stride) {
      run.fetch_line();
      Vector row[kVectors];
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) row[v] = hn::LoadU(d, b + offset(v));
#pragma GCC unroll 8
      for (size_t i = 0; i < kRows; ++i) {
        const Vector factor = hn::Set(d, a[i * term.a_row_step]);
#pragma GCC unroll 4
        for (size_t v = 0; v < kVectors; ++v) sums[i][v] = Sum::add(factor, row[v], sums[i][v]);
      }
    }
  }
  if constexpr (kIsFixed) {
#pragma GCC unroll 32
    for (size_t i = 0; i < kRows * kVectors; ++i)
      sums[i / kVectors][i % kVectors] = Sum::added_to(before(i), sums[i / kVectors][i % kVectors]);
  }
#pragma GCC unroll 32
  for (size_t i = 0; i < kRows * kVectors; ++i)
    hn::StoreU(sums[i / kVectors][i % kVectors], d, corner + i / kVectors * stride + offset(i % kVectors));
}

/// A tile leaves registers for a row of b and a value of a.
constexpr size_t most_rows(size_t vectors) {
  return std::min<size_t>(kRegisters == 32 ? 8 : 6, (kRegisters - vectors - 1) / vectors);
}

template <class Sum, size_t kVectors, size_t kRows = most_rows(kVectors)>
constexpr auto tile_of(size_t rows) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return tile_of<Sum, kVectors, kRows - 1>(rows);
  }
  return &tile<Sum, kRows, kVectors>;
}

/// Runs down a panel of `vectors` vectors, which stays in the first-level cache meanwhile.
template <class Sum, size_t kVectors = kRegisters == 32 ? 4 : 3>
HWY_INLINE void multiply_panel(std::span<const Term> terms, size_t vectors, Place place, size_t rows, const Window& c,
                               Write write, Lookahead& ahead) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return multiply_panel<Sum, kVectors - 1>(terms, vectors, place, rows, c, write, ahead);
  }
  // Tiles are of nearly equal height, because a low one has too few sums to keep the multipliers busy.
  const size_t tiles = divided_up(rows, most_rows(kVectors));
  const size_t low = rows / tiles;
  const size_t higher_tiles = rows % tiles;
  for (size_t i = 0; i < tiles; ++i) {
    const size_t height = i < higher_tiles ? low + 1 : low;
    tile_of<Sum, kVectors>(height)(terms, place, c, write, ahead);
    place.row += height;
  }
}

/// c has at least one whole vector.
template <class Sum>
HWY_INLINE void multiply_panels(std::span<const Term> terms, const Window& c, Write write, Lookahead& ahead) {
  const size_t vectors = divided_up(c.columns, kLanes);
  const size_t panels = kRegisters == 32 ? (vectors + 3) / 4 : std::max<size_t>(1, vectors / 2);
  for (size_t panel = 0, done = 0; panel < panels; ++panel) {
    const size_t count = (vectors - done) / (panels - panel);
    const size_t column = done * kLanes;
    const size_t end = std::min(c.columns, column + count * kLanes);
    multiply_panel<Sum>(terms, count, {0, column, end - kLanes - column}, c.rows, c, write, ahead);
    done += count;
  }
}

void multiply_tiles(Engine engine, std::span<const Term> terms, Window c, Write write, Lookahead& ahead) {
  if (c.columns < kLanes) {
    HWY_ALIGN float spare[kMostTileRows * kLanes];
    const Window widened{spare, c.rows, kLanes, kLanes};
    fill(widened, 0);
    if (write == Write::kAdd) copy(c, widened);
    HWY_NAMESPACE::multiply_tiles(engine, terms, widened, write, ahead);
    return copy(widened.slice_columns(0, c.columns), c);
  }
  if (engine == Engine::kTiles) return multiply_panels<FloatSum>(terms, c, write, ahead);
  if (engine == Engine::kAvx512Bfloat16) return multiply_panels<PairSum>(terms, c, write, ahead);
  if (engine == Engine::kFixedPoint) return multiply_panels<FixedSum>(terms, c, write, ahead);
  const FlushSubnormals as_the_instruction_does;
  multiply_panels<EmulatedPairSum>(terms, c, write, ahead);
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(multiply_tiles);

void multiply_tiles(Engine engine, std::span<const Term> terms, Window c, Write write, Lookahead& ahead) {
  if (engine == Engine::kAmxBfloat16) return multiply_amx_tiles(terms, c, write, ahead);
  HWY_DYNAMIC_DISPATCH(multiply_tiles)(engine, terms, c, write, ahead);
}

}  // namespace manywing
#endif
