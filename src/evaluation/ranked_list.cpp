#include "evaluation/ranked_list.h"

#include <bit>
#include <cmath>

namespace manywing {
namespace {

using std::size_t;

/// A run of rows with one cosine, and what precedes it.
struct Tie {
  size_t rows_before;
  size_t hits_before;
  size_t rows;
  size_t hits;

  /// The mean over all orders of the sum of precision@n at this run's hits.
  double precision_sum() const {
    if (hits == 0) return 0;
    const double others = rows == 1 ? 0 : static_cast<double>(hits - 1) / static_cast<double>(rows - 1);
    double total = 0;
    for (size_t i = 0; i < rows; ++i) {
      total += (static_cast<double>(hits_before + 1) + static_cast<double>(i) * others) /
               static_cast<double>(rows_before + i + 1);
    }
    return rows == 1 ? total : total * share();
  }

  double share() const { return static_cast<double>(hits) / static_cast<double>(rows); }
};

double log_choose(size_t n, size_t k) {
  int sign = 0;  // std::lgamma would leave it in a global, and queries are ranked on several threads.
  const auto log_factorial = [&](size_t x) { return ::lgamma_r(static_cast<double>(x) + 1, &sign); };
  return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
}

/// Average precision in the top k, when only the first `inside` rows of `tie` are in it. The number of hits among
/// those is hypergeometric.
double average_precision_across(const Tie& tie, size_t inside, double precision_sum_before) {
  const size_t misses = tie.rows - tie.hits;
  double expected = 0;
  for (size_t hits = inside > misses ? inside - misses : 0; hits <= std::min(inside, tie.hits); ++hits) {
    if (tie.hits_before + hits == 0) continue;
    const double chance =
        std::exp(log_choose(tie.hits, hits) + log_choose(misses, inside - hits) - log_choose(tie.rows, inside));
    const double total = precision_sum_before + Tie{tie.rows_before, tie.hits_before, inside, hits}.precision_sum();
    expected += chance * total / static_cast<double>(tie.hits_before + hits);
  }
  return expected;
}

/// The first hit from `first` on, or the end. Far down a list there are few.
size_t next_hit(std::span<const std::uint32_t> keys, size_t first) {
  constexpr size_t kStride = 8;
  for (; first + kStride <= keys.size(); first += kStride) {
    unsigned marks = 0;
    for (size_t i = 0; i < kStride; ++i) marks |= (keys[first + i] & 1) << i;
    if (marks != 0) return first + std::countr_zero(marks);
  }
  while (first < keys.size() && (keys[first] & 1) == 0) ++first;
  return first;
}

/// Calls `visit(tie)` for the runs that start before `end` and hold a hit, or for all of them if `every`.
template <class Visit>
void for_each_tie(std::span<const std::uint32_t> keys, size_t end, bool every, const Visit& visit) {
  size_t hits = 0;
  for (size_t first = 0; first < end;) {
    // The mark is the lowest bit, so a run's hits stand at its start.
    if (!every) first = next_hit(keys, first);
    if (first >= end) return;
    Tie tie{first, hits, 0, 0};
    for (const std::uint32_t cosine = keys[first] >> 1; first < keys.size() && keys[first] >> 1 == cosine; ++first) {
      ++tie.rows;
      tie.hits += keys[first] & 1;
    }
    hits += tie.hits;
    visit(tie);
  }
}

void score_top(std::span<const std::uint32_t> keys, size_t k, size_t ndcg_depth, QueryScores& scores) {
  double precision_sum = 0;
  double best_gain = 0;
  for_each_tie(keys, k, true, [&](const Tie& tie) {
    const size_t inside = std::min(tie.rows, k - tie.rows_before);
    for (size_t i = 1; i <= inside; ++i) {
      const auto place = static_cast<double>(tie.rows_before + i);
      scores.mean_precision += (static_cast<double>(tie.hits_before) + static_cast<double>(i) * tie.share()) / place;
      if (tie.rows_before + i > ndcg_depth) continue;
      scores.ndcg += tie.share() / std::log2(place + 1);
      best_gain += 1 / std::log2(place + 1);
    }
    if (tie.rows_before + inside == k)
      scores.top_average_precision = average_precision_across(tie, inside, precision_sum);
    precision_sum += tie.precision_sum();
  });
  scores.mean_precision /= static_cast<double>(k);
  scores.ndcg /= best_gain;
}

}  // namespace

void QueryScores::add(const QueryScores& other, double weight) {
  mean_precision += weight * other.mean_precision;
  ndcg += weight * other.ndcg;
  top_average_precision += weight * other.top_average_precision;
  average_precision += weight * other.average_precision;
  for (size_t i = 0; i < kRecallLevels; ++i) precision_at_recall[i] += weight * other.precision_at_recall[i];
}

QueryScores score_ranked_list(std::span<const std::uint32_t> keys, size_t k, size_t ndcg_depth) {
  QueryScores scores;
  size_t relevant = 0;
  for (const std::uint32_t key : keys) relevant += key & 1;
  if (relevant == 0) return scores;
  score_top(keys, std::min(k, keys.size()), ndcg_depth, scores);

  size_t level = 0;
  const auto hits_needed = [&] { return ((level + 1) * relevant + kRecallLevels - 1) / kRecallLevels; };
  for_each_tie(keys, keys.size(), false, [&](const Tie& tie) {
    scores.average_precision += tie.precision_sum();
    for (; level < kRecallLevels && hits_needed() <= tie.hits_before + tie.hits; ++level) {
      // The mean place of that hit within the run.
      const double place =
          static_cast<double>((hits_needed() - tie.hits_before) * (tie.rows + 1)) / static_cast<double>(tie.hits + 1);
      scores.precision_at_recall[level] =
          static_cast<double>(hits_needed()) / (static_cast<double>(tie.rows_before) + place);
    }
  });
  scores.average_precision /= static_cast<double>(relevant);
  return scores;
}

}  // namespace manywing
