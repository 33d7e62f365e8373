#pragma once

#include <array>
#include <span>

#include "kernels/ranker.h"

namespace manywing {

inline constexpr std::size_t kRecallLevels = 20;

/// The retrieval measures of one query; docs/method.md defines them.
struct QueryScores {
  double mean_precision = 0;         ///< mean of precision@n over n = 1..k
  double ndcg = 0;                   ///< at `ndcg_depth`
  double top_average_precision = 0;  ///< mean of precision@n at the hits in the top k
  double average_precision = 0;      ///< the same over the whole list
  /// Precision where recall first reaches 1/20, 2/20, ... 1.
  std::array<double, kRecallLevels> precision_at_recall{};

  void add(const QueryScores& other, double weight);
};

/// Measures a list of `rows`, of which the marked ones are relevant. Rows with equal cosines could come in any order,
/// so each measure is its exact mean over all those orders: no order of the file can profit.
QueryScores score_ranked_list(std::span<const Ranker::Level> levels, std::size_t rows, std::size_t k,
                              std::size_t ndcg_depth);

}  // namespace manywing
