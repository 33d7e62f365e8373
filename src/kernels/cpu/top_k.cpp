#include "kernels/cpu/sort.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/top_k.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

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

namespace {

constexpr auto kIsBetter = [](Match a, Match b) {
  return a.score > b.score || (a.score == b.score && a.index < b.index);
};

}  // namespace

void BestMatches::add(std::span<const float> scores, std::size_t first) {
  for (size_t next = 0; k_ > 0 && next < scores.size();) {
    const size_t known = pile_.size();
    next = HWY_DYNAMIC_DISPATCH(collect_above)(scores, next, bar_, 2 * k_, pile_);
    for (Match& match : std::span(pile_).subspan(known)) match.index += first;
    if (pile_.size() >= 2 * k_) cut_back();
  }
}

void BestMatches::add(std::span<const Match> some, std::size_t first) {
  for (const Match match : some) {
    if (match.score > bar_) pile_.push_back({match.score, static_cast<std::uint32_t>(first + match.index)});
  }
  if (k_ > 0 && pile_.size() >= 2 * k_) cut_back();
}

void BestMatches::cut_back() {
  std::ranges::nth_element(pile_, pile_.begin() + static_cast<long>(k_ - 1), kIsBetter);
  pile_.resize(k_);
  bar_ = pile_.back().score;
}

std::vector<Match> BestMatches::sorted() && {
  if (pile_.size() > k_) cut_back();
  std::ranges::sort(pile_, kIsBetter);
  return std::move(pile_);
}

void top_k(std::span<const float> scores, std::size_t k, std::vector<Match>& best) {
  BestMatches found(k, std::move(best));
  found.add(scores, 0);
  best = std::move(found).sorted();
}

}  // namespace manywing
#endif
