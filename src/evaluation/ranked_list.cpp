#include "evaluation/ranked_list.h"

#include <algorithm>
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
    if (rows == 1) return static_cast<double>(hits_before + 1) / static_cast<double>(rows_before + 1);
    const double others = static_cast<double>(hits - 1) / static_cast<double>(rows - 1);
    double total = 0;
    for (size_t i = 0; i < rows; ++i) {
      total += (static_cast<double>(hits_before + 1) + static_cast<double>(i) * others) /
               static_cast<double>(rows_before + i + 1);
    }
    return total * share();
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

using Levels = std::span<const Ranker::Level>;

/// Calls `visit(tie)` for the runs that start before `end`. Rows without a hit among them count as one run.
template <class Visit>
void for_each_tie(Levels levels, size_t end, const Visit& visit) {
  size_t rows = 0;
  size_t hits = 0;
  const auto pass = [&](size_t more_rows, size_t more_hits) {
    if (more_rows > 0 && rows < end) visit(Tie{rows, hits, more_rows, more_hits});
    rows += more_rows;
    hits += more_hits;
  };
  for (size_t i = 0; i < levels.size() && rows < end; ++i) {
    pass(levels[i].above, 0);
    pass(levels[i].equal + levels[i].marked, levels[i].marked);
  }
  if (rows < end) pass(end - rows, 0);
}

void score_top(Levels levels, size_t k, size_t ndcg_depth, QueryScores& scores) {
  double precision_sum = 0;
  double best_gain = 0;
  for_each_tie(levels, k, [&](const Tie& tie) {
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

QueryScores score_ranked_list(Levels levels, size_t rows, size_t k, size_t ndcg_depth) {
  QueryScores scores;
  size_t relevant = 0;
  for (const Ranker::Level& level : levels) relevant += level.marked;
  if (relevant == 0) return scores;
  score_top(levels, std::min(k, rows), ndcg_depth, scores);

  const auto hits_for = [&](size_t recall) { return ((recall + 1) * relevant + kRecallLevels - 1) / kRecallLevels; };
  size_t recall = 0;
  size_t needed = hits_for(0);
  Tie tie{};
  for (const Ranker::Level& level : levels) {
    tie = {tie.rows_before + tie.rows + level.above, tie.hits_before + tie.hits, size_t{level.equal} + level.marked,
           level.marked};
    scores.average_precision += tie.precision_sum();
    for (; needed <= tie.hits_before + tie.hits; needed = hits_for(++recall)) {
      // The mean place of that hit within the run.
      const double place =
          static_cast<double>((needed - tie.hits_before) * (tie.rows + 1)) / static_cast<double>(tie.hits + 1);
      scores.precision_at_recall[recall] = static_cast<double>(needed) / (static_cast<double>(tie.rows_before) + place);
    }
  }
  scores.average_precision /= static_cast<double>(relevant);
  return scores;
}

}  // namespace manywing
