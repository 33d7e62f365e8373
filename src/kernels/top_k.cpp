#include "kernels/sort.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/top_k.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

/// Appends the scores from `first` on that are above `bar`, until `found` holds `enough`. Returns where it stopped.
size_t collect_above(std::span<const float> scores, size_t first, float bar, size_t enough, std::vector<Match>& found) {
  const Wide d;
  while (first < scores.size() && found.size() < enough) {
    const size_t end = std::min(first + hn::Lanes(d), scores.size());
    const bool whole = end - first == hn::Lanes(d);
    if (!whole || !hn::AllFalse(d, hn::Gt(hn::LoadU(d, scores.data() + first), hn::Set(d, bar)))) {
      for (size_t i = first; i < end; ++i) {
        if (scores[i] > bar) found.push_back({scores[i], static_cast<std::uint32_t>(i)});
      }
    }
    first = end;
  }
  return first;
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(collect_above);

void top_k(std::span<const float> scores, std::size_t k, std::vector<Match>& best) {
  const auto better = [](Match a, Match b) { return a.score > b.score || (a.score == b.score && a.index < b.index); };
  best.clear();
  // Candidates pile up above a bar, which rises each time the pile is cut back to k. Most vectors never pass it.
  float bar = -std::numeric_limits<float>::infinity();
  for (size_t next = 0; k > 0 && next < scores.size();) {
    next = HWY_DYNAMIC_DISPATCH(collect_above)(scores, next, bar, 2 * k, best);
    if (best.size() <= k) continue;
    std::ranges::nth_element(best, best.begin() + static_cast<long>(k - 1), better);
    best.resize(k);
    bar = best.back().score;
  }
  std::ranges::sort(best, better);
}

}  // namespace manywing
#endif
