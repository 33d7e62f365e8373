// Included once for each SIMD target, by the files that Highway compiles once for each.
#if defined(MANYWING_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MANYWING_LANES_INL_H
#undef MANYWING_LANES_INL_H
#else
#define MANYWING_LANES_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Vectors of at most 16 floats: wider ones gain nothing on rows of a few hundred.
using Wide = hn::CappedTag<float, 16>;
using Vector = decltype(hn::Zero(Wide()));

constexpr size_t kLanes = hn::MaxLanes(Wide());
/// AVX-512 and the processors of other families have twice as many as AVX2.
constexpr size_t kRegisters = HWY_ARCH_X86 && kLanes < 16 ? 16 : 32;

/// Asks for a cache line that is about to be written. Another core has often read it, and must give it up first.
HWY_INLINE void claim_line(const float* now, size_t floats_ahead) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(now) + floats_ahead * sizeof(float);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("prefetchw (%0)" ::"r"(address));
#else
  __builtin_prefetch(reinterpret_cast<const void*>(address), 1);  // NOLINT(performance-no-int-to-ptr)
#endif
}

/// Calls `body(tag, i)` to cover [0, count): with whole vectors, then with narrower ones. It never reads past the end.
template <class Body>
HWY_INLINE void for_lanes(size_t count, const Body& body) {
  const Wide wide;
  const hn::CappedTag<float, 4> narrow;
  size_t i = 0;
  for (; i + hn::Lanes(wide) <= count; i += hn::Lanes(wide)) body(wide, i);
  for (; i + hn::Lanes(narrow) <= count; i += hn::Lanes(narrow)) body(narrow, i);
  for (; i < count; ++i) body(hn::CappedTag<float, 1>(), i);
}

/// The same for a body that may see a value twice, so that the last vector can overlap the one before it.
template <class Body>
HWY_INLINE void for_overlapping_lanes(size_t count, const Body& body) {
  if (count < kLanes) return for_lanes(count, body);
  for (size_t i = 0; i + kLanes < count; i += kLanes) body(Wide(), i);
  body(Wide(), count - kLanes);
}

/// The sum over [0, count) of the vectors `term(tag, i)`.
template <class Term>
HWY_INLINE float sum_lanes(size_t count, const Term& term) {
  const Wide wide;
  const size_t lanes = hn::Lanes(wide);
  auto even = hn::Zero(wide);
  auto odd = hn::Zero(wide);
  size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = hn::Add(even, term(wide, i));
    odd = hn::Add(odd, term(wide, i + lanes));
  }
  for (; i + lanes <= count; i += lanes) even = hn::Add(even, term(wide, i));
  float total = hn::GetLane(hn::SumOfLanes(wide, hn::Add(even, odd)));
  for (; i < count; ++i) total += hn::GetLane(term(hn::CappedTag<float, 1>(), i));
  return total;
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
