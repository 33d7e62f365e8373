#pragma once

#include <limits>

#include "kernels/cpu/sort.h"
#include "kernels/cuda/scalar_lanes.h"
#include "kernels/rules/rule.h"

namespace manywing {

/// The functions of CpuOps, for the threads of a block that share a row. Whatever writes does so between two barriers,
/// so a rule may read anything in between. Sums are in a fixed order.
///
/// A `Block` has `index()` and `size()` of its threads, the barrier `meet()`, an atomic `add(word, amount)` that
/// returns the word as it was, and `join(value, how)`, which is a barrier and gives every thread the same result.
template <class Block>
struct BlockOps {
  using In = std::span<const float>;
  using Out = std::span<float>;
  using One = scalar::One;

  Block block;

  MANYWING_ANYWHERE void each(size_t count, const auto& work) const {
    block.meet();
    for (size_t i = block.index(); i < count; i += block.size()) work(i);
    block.meet();
  }
  /// As `each`, and sums what the work gives.
  MANYWING_ANYWHERE auto sum_each(size_t count, const auto& work) const {
    decltype(work(0)) total = 0;
    block.meet();
    for (size_t i = block.index(); i < count; i += block.size()) total += work(i);
    return block.join(total, [](auto a, auto b) { return a + b; });
  }
  MANYWING_ANYWHERE void once(const auto& work) const {
    each(1, [&](size_t /*i*/) { work(); });
  }
  MANYWING_ANYWHERE double from_one(const auto& work) const {
    return sum_each(1, [&](size_t /*i*/) -> double { return work(); });
  }
  MANYWING_ANYWHERE void once_for_each_nonzero(const Rows& rows, size_t r, const auto& visit) const {
    const In row = stored(rows, r);
    for (size_t first = 0; first < row.size(); first += block.size()) {
      const In part = row.subspan(first, std::min<size_t>(block.size(), row.size() - first));
      if (are_zeros(part)) continue;
      once([&] {
        for (size_t i = 0; i < part.size(); ++i) {
          if (part[i] != 0) visit(first + i, part[i]);
        }
      });
    }
  }

  MANYWING_ANYWHERE void add(ExactSum& sum, double term) const {
    ExactSum own;
    own.add(term);
    for (size_t i = 0; i < own.words.size(); ++i) {
      if (own.words[i] != 0) block.add(sum.words[i], own.words[i]);
    }
  }
  /// Shell's sort, which needs no memory.
  MANYWING_ANYWHERE void sort_by(std::span<std::uint32_t> indices, In keys) const {
    const auto precedes = [&](std::uint32_t a, std::uint32_t b) {
      return keys[a] < keys[b] || (keys[a] == keys[b] && a < b);
    };
    for (size_t gap = indices.size(); gap > 1;) {
      gap = gap / 3 + 1;
      for (size_t next = gap; next < indices.size(); ++next) {
        const std::uint32_t index = indices[next];
        size_t i = next;
        for (; i >= gap && precedes(index, indices[i - gap]); i -= gap) indices[i] = indices[i - gap];
        indices[i] = index;
      }
    }
  }

  MANYWING_ANYWHERE In stored(const Rows& rows, size_t r) const { return rows.dense().row(r); }
  MANYWING_ANYWHERE void copy_row(const Rows& rows, size_t r, Out to) const { copy(stored(rows, r), to); }
  MANYWING_ANYWHERE void set(float& place, float value) const {
    once([&] { place = value; });
  }
  MANYWING_ANYWHERE void fill(Out x, float value) const {
    each(x.size(), [&](size_t i) { x[i] = value; });
  }
  MANYWING_ANYWHERE void copy(In from, Out to) const {
    each(from.size(), [&](size_t i) { to[i] = from[i]; });
  }
  MANYWING_ANYWHERE bool are_zeros(In x) const {
    return sum_each(x.size(), [&](size_t i) { return x[i] != 0 ? 1.0F : 0.0F; }) == 0;
  }

  static constexpr std::uint64_t kAboveAll = std::numeric_limits<std::uint64_t>::max();
  /// A number that is larger for the better of two matches: the higher score, and among equals the lower index.
  MANYWING_ANYWHERE static std::uint64_t merit(In scores, size_t i) {
    // Both zeros are one value, and NaN must stay within the range of the others.
    const float score = std::isnan(scores[i]) ? std::numeric_limits<float>::infinity() : scores[i] + 0.0F;
    const auto bits = static_cast<std::uint32_t>(scalar::hn::BitCast(scalar::hn::Integer(), score));
    const std::uint32_t rising = bits >> 31 == 1 ? ~bits : bits | 1U << 31;
    return std::uint64_t{rising} << 32 | ~static_cast<std::uint32_t>(i);
  }
  /// The index of the best score whose merit is below `bar`. There must be one.
  MANYWING_ANYWHERE std::uint32_t best_below(In scores, std::uint64_t bar) const {
    std::uint64_t best = 0;
    for (size_t i = block.index(); i < scores.size(); i += block.size()) {
      if (const std::uint64_t own = merit(scores, i); own < bar && own > best) best = own;
    }
    return ~static_cast<std::uint32_t>(block.join(best, [](auto a, auto b) { return a < b ? b : a; }));
  }
  MANYWING_ANYWHERE size_t index_of_largest(In x) const { return best_below(x, kAboveAll); }
  MANYWING_ANYWHERE void top_few(In scores, std::span<Match> best) const {
    each(best.size(), [&](size_t place) { best[place] = {}; });
    std::uint64_t bar = kAboveAll;
    for (size_t place = 0; place < std::min(best.size(), scores.size()); ++place) {
      const std::uint32_t index = best_below(scores, bar);
      if (block.index() == 0) best[place] = {scores[index], index};
      bar = merit(scores, index);
    }
    block.meet();
  }

  MANYWING_ANYWHERE float sum(In x) const {
    return sum_each(x.size(), [&](size_t i) { return x[i]; });
  }
  MANYWING_ANYWHERE float dot(In x, In y) const {
    return sum_each(x.size(), [&](size_t i) { return x[i] * y[i]; });
  }
  MANYWING_ANYWHERE double precise_dot(In x, In y) const {
    return sum_each(x.size(), [&](size_t i) { return static_cast<double>(x[i]) * y[i]; });
  }
  MANYWING_ANYWHERE void affine(In x, float scale, float shift, Out y) const {
    each(x.size(), [&](size_t i) { y[i] = ::fmaf(x[i], scale, shift); });
  }
  MANYWING_ANYWHERE void add_scaled(In x, float scale, Out y) const {
    each(x.size(), [&](size_t i) { y[i] = ::fmaf(x[i], scale, y[i]); });
  }
  MANYWING_ANYWHERE float subtract(In x, In y, Out difference) const {
    return sum_each(x.size(), [&](size_t i) {
      difference[i] = x[i] - y[i];
      return difference[i] * difference[i];
    });
  }
  MANYWING_ANYWHERE void normalize_softly(Out x, float softness) const {
    const double squares = precise_dot(x, x) + softness;
    if (squares == 0) return;
    const double factor = 1 / std::sqrt(squares);
    each(x.size(), [&](size_t i) { x[i] = static_cast<float>(x[i] * factor); });
  }
  MANYWING_ANYWHERE void add_bias_sigmoid(Out x, In bias) const {
    each(x.size(), [&](size_t i) { x[i] = scalar::sigmoid(One(), x[i] + bias[i]); });
  }
  MANYWING_ANYWHERE float sigmoid_with_softplus(Out x) const {
    return sum_each(x.size(), [&](size_t i) {
      const float value = x[i];
      x[i] = scalar::sigmoid(One(), value);
      return scalar::softplus(One(), value);
    });
  }
  MANYWING_ANYWHERE float exponentiate(Out x, float shift = 0) const {
    return sum_each(x.size(), [&](size_t i) { return x[i] = scalar::bounded_exp(One(), x[i] + shift); });
  }
  MANYWING_ANYWHERE double softmax(Out x, float total) const {
    const float top = x[index_of_largest(x)];
    const float exponentials = exponentiate(x, -top);
    affine(x, total / exponentials, 0, x);
    return top + std::log(static_cast<double>(exponentials));
  }
};

}  // namespace manywing
