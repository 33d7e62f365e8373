#include "kernels/ranker.h"

#include <algorithm>
#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ranker.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

constexpr float kLowest = -2;
using Wholes = hn::RebindToSigned<Wide>;

/// Writes the lanes of `values` that `bits` names to `out`, which has room for a vector. Returns their number.
HWY_INLINE size_t store_chosen(Vector values, std::uint64_t bits, float* out) {
  bits &= (1U << kLanes) - 1;
#if HWY_TARGET == HWY_AVX2
  // Highway's own version copies its table to the stack at each call.
  static constexpr auto kOrders = [] {
    std::array<std::array<std::uint8_t, kLanes>, 1 << kLanes> orders{};
    for (size_t chosen = 0; chosen < orders.size(); ++chosen) {
      for (size_t lane = 0, count = 0; lane < kLanes; ++lane) {
        if ((chosen >> lane & 1) != 0) orders[chosen][count++] = static_cast<std::uint8_t>(lane);
      }
    }
    return orders;
  }();
  const auto order = hn::PromoteTo(Wholes(), hn::LoadU(hn::Rebind<std::uint8_t, Wide>(), kOrders[bits].data()));
  hn::StoreU(Vector{_mm256_permutevar8x32_ps(values.raw, order.raw)}, Wide(), out);
#else
  hn::StoreU(hn::CompressBits(values, reinterpret_cast<const std::uint8_t*>(&bits)), Wide(), out);
#endif
  return hwy::PopCount(bits);
}

template <class Tag>
HWY_INLINE std::uint64_t bits_of(Tag d, hn::Mask<Tag> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

/// Writes those of the scores [first, end) that are at least `least`, and whose marks are as `wanted`, to `out`.
HWY_INLINE size_t select(std::span<const float> scores, size_t first, size_t end, const Marks& marks, bool wanted,
                         float least, float* out) {
  const Wide d;
  const std::uint64_t flip = wanted ? 0 : ~std::uint64_t{0};
  size_t count = 0;
  for (; first + Marks::kWordBits <= end; first += Marks::kWordBits) {
    const std::uint64_t bits = marks.from(first) ^ flip;
#pragma GCC unroll 16
    for (size_t i = 0; i < Marks::kWordBits; i += kLanes) {
      const Vector given = hn::LoadU(d, &scores[first + i]);
      const Vector values = hn::IfThenElse(hn::Eq(given, given), given, hn::Set(d, kLowest));
      count += store_chosen(values, bits >> i & bits_of(d, hn::Ge(values, hn::Set(d, least))), out + count);
    }
  }
  for (; first < end; ++first) {
    out[count] = scores[first] == scores[first] ? scores[first] : kLowest;
    count += (marks.from(first) ^ flip) & (out[count] >= least ? 1 : 0);
  }
  return count;
}

size_t select_marked(std::span<const float> scores, const Marks& marks, float* out) {
  return select(scores, 0, scores.size(), marks, true, std::numeric_limits<float>::lowest(), out);
}

/// Bins of equal width, from the highest of the levels down to the lowest.
struct Bins {
  float top;
  float scale;
  float last;

  HWY_INLINE void of(const float* values, size_t count, std::int32_t* bins) const {
    const Wide d;
    for (size_t i = 0; i < count; i += kLanes) {
      const Vector place = hn::Mul(hn::Sub(hn::Set(d, top), hn::LoadU(d, values + i)), hn::Set(d, scale));
      hn::StoreU(hn::ConvertTo(Wholes(), hn::Min(hn::Max(place, hn::Zero(d)), hn::Set(d, last))), Wholes(), bins + i);
    }
  }
};

constexpr size_t kChunk = 1024;

/// Notes the first of the falling `values` that lies in each bin or a later one.
Bins fill_bins(std::span<const float> values, std::span<std::uint32_t> first_in_bin) {
  const auto last = static_cast<float>(first_in_bin.size() - 2);
  const Bins bins{values.front(), last / std::max(values.front() - values.back(), 1e-20F), last};
  std::ranges::fill(first_in_bin, 0);
  std::array<std::int32_t, kChunk + kLanes> own;
  for (size_t first = 0; first < values.size(); first += kChunk) {
    const size_t count = std::min(kChunk, values.size() - first);
    bins.of(&values[first], count, own.data());
    for (size_t i = 0; i < count; ++i) first_in_bin[own[i] + 1] = static_cast<std::uint32_t>(first + i + 1);
  }
  std::uint32_t before = 0;
  for (std::uint32_t& first : first_in_bin) first = before = std::max(before, first);
  return bins;
}

/// Twice the number of `values` above `score`, and one more if the next is equal to it.
HWY_NOINLINE size_t slot_by_search(const float* values, const float* end, float score) {
  // Unlike std::lower_bound, this has no branch that depends on the values.
  const float* next = values;
  for (size_t count = end - values; count > 1; count -= count / 2) next += next[count / 2] > score ? count / 2 : 0;
  next += *next > score ? 1 : 0;
  return 2 * (next - values) + (*next == score ? 1 : 0);
}

/// A whole vector can be read from any of `values`, and what follows the last is lower than all scores.
void count_unmarked(std::span<const float> scores, const Marks& marks, std::span<const float> values,
                    std::span<std::uint32_t> first_in_bin, std::span<std::uint32_t> counts) {
  const hn::CappedTag<float, 8> window;
  const Bins bins = fill_bins(values, first_in_bin);
  std::array<float, kChunk + kLanes> own{};
  std::array<std::int32_t, kChunk + kLanes> own_bins;
  std::array<std::uint32_t, kChunk> slots;
  for (size_t first = 0; first < scores.size(); first += kChunk) {
    const size_t count =
        select(scores, first, std::min(first + kChunk, scores.size()), marks, false, values.back(), own.data());
    bins.of(own.data(), count, own_bins.data());
    // Short loops let the processor wait for many reads of the cache at once.
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) slots[i] = first_in_bin[own_bins[i]];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const auto near = hn::LoadU(window, &values[slots[i]]);
      const size_t higher = hn::CountTrue(window, hn::Gt(near, hn::Set(window, own[i])));
      const size_t not_lower = hn::CountTrue(window, hn::Ge(near, hn::Set(window, own[i])));
      size_t within = higher + not_lower;
      if (HWY_UNLIKELY(higher == hn::Lanes(window)))
        within = slot_by_search(&values[slots[i]], values.data() + first_in_bin[own_bins[i] + 1], own[i]);
      slots[i] = 2 * slots[i] + within;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) ++counts[slots[i]];
  }
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(select_marked);
HWY_EXPORT(count_unmarked);

void Ranker::find_levels(std::span<const float> scores, const Marks& marks) {
  constexpr size_t kWidestVector = 16;
  values_.resize(scores.size() + kWidestVector);
  const size_t marked = HWY_DYNAMIC_DISPATCH(select_marked)(scores, marks, values_.data());
  sorter_.descending(std::span(values_).first(marked));
  levels_.resize(marked);
  size_t count = 0;
  for (size_t i = 0; i < marked; ++i) {
    if (count > 0 && values_[i] == values_[count - 1]) {
      ++levels_[count - 1].marked;
      continue;
    }
    values_[count] = values_[i];
    levels_[count++] = {0, 0, 1};
  }
  levels_.resize(count);
  std::fill_n(&values_[count], kWidestVector, std::numeric_limits<float>::lowest());
}

std::span<const Ranker::Level> Ranker::rank(std::span<const float> scores, const Marks& marks) {
  constexpr size_t kMostBins = size_t{1} << 22;
  find_levels(scores, marks);
  if (levels_.empty()) return levels_;
  first_in_bin_.resize(std::min(2 * levels_.size(), kMostBins) + 2);
  counts_.assign(2 * levels_.size(), 0);
  HWY_DYNAMIC_DISPATCH(count_unmarked)(scores, marks, std::span(values_).first(levels_.size()), first_in_bin_, counts_);
  for (size_t i = 0; i < levels_.size(); ++i) {
    levels_[i].above = counts_[2 * i];
    levels_[i].equal = counts_[2 * i + 1];
  }
  return levels_;
}

}  // namespace manywing
#endif
