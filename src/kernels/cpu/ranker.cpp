#include "kernels/cpu/ranker.h"

#include <algorithm>
#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/ranker.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

constexpr float kLowest = -2;
using Wholes = hn::RebindToSigned<Wide>;
using Words = hn::RebindToUnsigned<Wide>;

/// Writes the lanes of `values` that `bits` names to `out`, which has room for a vector. Returns their number.
template <class T>
HWY_INLINE size_t store_chosen(Vector values, std::uint64_t bits, T* out) {
  const hn::Rebind<T, Wide> d;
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
  hn::StoreU(hn::BitCast(d, Vector{_mm256_permutevar8x32_ps(values.raw, order.raw)}), d, out);
#else
  hn::StoreU(hn::BitCast(d, hn::CompressBits(values, reinterpret_cast<const std::uint8_t*>(&bits))), d, out);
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

/// Says how many levels lie above a score, for most scores with one look at a table.
///
/// The span of the levels is cut into bins of equal width, and a word of the table covers eight of them. It holds the
/// number of levels in earlier words, and below that a bit for each bin. The bit is set if the bin has a level, or
/// follows one that has several. For a score in any other bin, the bits before it count the remaining levels.
class BinTable {
 public:
  static constexpr int kBits = 8;
  static constexpr size_t kChunk = 1024;
  using Chunk = std::array<std::uint32_t, kChunk + kLanes>;

  /// `levels` fall, and a whole vector can be read from any of them. Lower scores are put in the bin of the last.
  BinTable(std::span<const float> levels, std::span<std::uint32_t> words)
      : words_(words),
        top_(levels.front()),
        last_(static_cast<float>(kBits * (words.size() - kSpareWords))),
        scale_(last_ / std::max(levels.front() - levels.back(), 1e-20F)) {
    fill(levels);
  }

  /// The first bin is for scores above all levels.
  HWY_INLINE hn::Vec<Words> bin_of(Vector scores) const {
    const Wide d;
    const Vector place = hn::MulAdd(hn::Sub(hn::Set(d, top_), scores), hn::Set(d, scale_), hn::Set(d, 1));
    return hn::BitCast(Words(), hn::ConvertTo(Wholes(), hn::Min(hn::Max(place, hn::Zero(d)), hn::Set(d, last_))));
  }

  /// The number of the word of each score.
  HWY_INLINE void find_words(const float* scores, size_t count, Chunk& numbers) const {
    for (size_t i = 0; i < count; i += kLanes)
      hn::StoreU(hn::ShiftRight<3>(bin_of(hn::LoadU(Wide(), scores + i))), Words(), &numbers[i]);
  }

  std::uint32_t word(size_t number) const { return words_[number]; }
  std::uint32_t levels_before(size_t number) const { return words_[number] >> kBits; }

 private:
  static constexpr size_t kSpareWords = 16;  ///< `fill` writes a vector beyond the last

  void fill(std::span<const float> levels) {
    const hn::CappedTag<std::uint32_t, 8> some;
    Chunk bins;
    std::uint32_t previous = 0;
    std::uint32_t word = 0;
    size_t written = 0;
    for (size_t first = 0; first < levels.size(); first += kChunk) {
      const size_t count = std::min(kChunk, levels.size() - first);
      for (size_t i = 0; i < count; i += kLanes)
        hn::StoreU(bin_of(hn::LoadU(Wide(), &levels[first + i])), Words(), &bins[i]);
      for (size_t i = 0; i < count; ++i) {
        const std::uint32_t bin = bins[i];
        const std::uint32_t number = bin / kBits;
        const auto before = static_cast<std::uint32_t>(first + i) << kBits;
        for (; HWY_UNLIKELY(written < number); written += hn::Lanes(some))
          hn::StoreU(hn::Set(some, before), some, &words_[written]);
        // Masks in place of branches, which could not be predicted.
        const std::uint32_t same_word = number == previous / kBits ? ~0U : 0;
        const std::uint32_t bits = 1 + 0xFEU * static_cast<std::uint32_t>(bin == previous);
        word = (word & same_word) | (before & ~same_word) | (bits << bin % kBits & 0xFFU);
        words_[number] = word;
        // The next words are empty, until later levels overwrite them.
        hn::StoreU(hn::Set(some, before + (1U << kBits)), some, &words_[number + 1]);
        written = number + 1 + hn::Lanes(some);
        previous = bin;
      }
    }
    last_ = static_cast<float>(previous);
  }

  std::span<std::uint32_t> words_;
  float top_;
  float last_;
  float scale_;
};

/// Twice the number of `values` above `score`, and one more if the next is equal to it.
HWY_NOINLINE size_t slot_by_search(const float* values, const float* end, float score) {
  // Unlike std::lower_bound, this has no branch that depends on the values.
  const float* next = values;
  for (size_t count = end - values; count > 1; count -= count / 2) next += next[count / 2] > score ? count / 2 : 0;
  next += *next > score ? 1 : 0;
  return 2 * (next - values) + (*next == score ? 1 : 0);
}

/// Counts those of the `scores` that the table can place. The others are moved to the front, and their number returned.
HWY_INLINE size_t count_by_table(const BinTable& table, float* scores, size_t count, std::uint32_t* above) {
  const Words d;
  BinTable::Chunk words;
  table.find_words(scores, count, words);
  // Short loops let the processor wait for many reads of the cache at once.
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) words[i] = table.word(words[i]);
  size_t placed = 0;
  size_t left = 0;
  for (size_t i = 0; i < count; i += kLanes) {
    const Vector own = hn::LoadU(Wide(), scores + i);
    const auto word = hn::LoadU(d, &words[i]);
    const auto bit = hn::Shl(hn::Set(d, 1), hn::And(table.bin_of(own), hn::Set(d, BinTable::kBits - 1)));
    const auto earlier_bits = hn::And(word, hn::Sub(bit, hn::Set(d, 1)));
    const auto level = hn::Add(hn::ShiftRight<BinTable::kBits>(word), hn::PopulationCount(earlier_bits));
    const std::uint64_t present = (std::uint64_t{1} << std::min(kLanes, count - i)) - 1;
    const std::uint64_t is_near = bits_of(d, hn::TestBit(word, bit));
    placed += store_chosen(hn::BitCast(Wide(), level), present & ~is_near, &words[placed]);
    left += store_chosen(own, present & is_near, scores + left);
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < placed; ++i) ++above[words[i]];
  return left;
}

/// Counts any `scores`, by comparing them with the levels of their words. The table knows the first `binned` levels.
HWY_INLINE void count_by_comparing(const BinTable& table, const float* scores, size_t count,
                                   std::span<const float> levels, size_t binned, std::uint32_t* above,
                                   std::uint32_t* equal) {
  const hn::CappedTag<float, 8> window;
  BinTable::Chunk numbers;
  BinTable::Chunk slots;
  table.find_words(scores, count, numbers);
  for (size_t i = 0; i < count; ++i) slots[i] = table.levels_before(numbers[i]);
  for (size_t i = 0; i < count; ++i) {
    const float* const first = &levels[slots[i]];
    const auto near = hn::LoadU(window, first);
    const size_t higher = hn::CountTrue(window, hn::Gt(near, hn::Set(window, scores[i])));
    size_t within = higher + hn::CountTrue(window, hn::Ge(near, hn::Set(window, scores[i])));
    if (HWY_UNLIKELY(higher == hn::Lanes(window))) {
      const size_t end = table.levels_before(numbers[i] + 1);
      within = slot_by_search(first, levels.data() + (end == binned ? levels.size() : end), scores[i]);
    }
    slots[i] = 2 * slots[i] + within;
  }
  for (size_t i = 0; i < count; ++i) {
    // The pointer is named because GCC 12's UBSan miscompiles an increment through a conditional expression.
    std::uint32_t* const counts = slots[i] % 2 == 0 ? above : equal;
    ++counts[slots[i] / 2];
  }
}

/// A whole vector can be read from any of `levels`, and what follows the last is lower than all scores.
void count_unmarked(std::span<const float> scores, const Marks& marks, std::span<const float> levels, size_t binned,
                    std::span<std::uint32_t> words, std::span<std::uint32_t> counts) {
  const BinTable table(levels.first(binned), words);
  std::array<float, BinTable::kChunk + kLanes> own{};
  for (size_t first = 0; first < scores.size(); first += BinTable::kChunk) {
    const size_t end = std::min(first + BinTable::kChunk, scores.size());
    const size_t count = select(scores, first, end, marks, false, levels.back(), own.data());
    const size_t left = count_by_table(table, own.data(), count, counts.data());
    count_by_comparing(table, own.data(), left, levels, binned, counts.data(), &counts[levels.size()]);
  }
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(select_marked);
HWY_EXPORT(count_unmarked);

size_t Ranker::find_levels(std::span<const float> scores, const Marks& marks) {
  constexpr size_t kWidestVector = 16;
  values_.resize(scores.size() + kWidestVector);
  const size_t marked = HWY_DYNAMIC_DISPATCH(select_marked)(scores, marks, values_.data());
  sorter_.descending(std::span(values_).first(marked));
  values_[marked] = std::numeric_limits<float>::lowest();
  ends_.resize(std::max(ends_.size(), marked + 1));
  size_t count = 0;
  for (size_t i = 0; i < marked; ++i) {
    const bool is_last = values_[i] != values_[i + 1];
    values_[count] = values_[i];
    ends_[count + 1] = static_cast<std::uint32_t>(i + 1);
    count += is_last ? 1 : 0;
  }
  std::fill_n(&values_[count], kWidestVector, std::numeric_limits<float>::lowest());
  return count;
}

std::span<const Ranker::Level> Ranker::rank(std::span<const float> scores, const Marks& marks) {
  constexpr size_t kLeastWords = 256;
  constexpr size_t kMostWords = size_t{1} << 20;  // A float holds the number of each of their bins.
  const size_t count = find_levels(scores, marks);
  if (count == 0) return {};
  const size_t words = std::clamp(2 * count, kLeastWords, kMostWords);
  words_.resize(std::max(words_.size(), words));
  counts_.assign(2 * count, 0);
  HWY_DYNAMIC_DISPATCH(count_unmarked)
  (scores, marks, std::span(values_).first(count), std::min(count, most_binned_), std::span(words_).first(words),
   counts_);
  levels_.resize(std::max(levels_.size(), count));
  for (size_t i = 0; i < count; ++i) levels_[i] = {counts_[i], counts_[count + i], ends_[i + 1] - ends_[i]};
  return std::span(levels_).first(count);
}

}  // namespace manywing
#endif
