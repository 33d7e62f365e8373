#pragma once

#include <array>
#include <span>

#include "core/figures.h"
#include "core/random.h"
#include "kernels/cpu/ranker.h"
#include "parallel/shared_work.h"
#include "similarity/similarity.h"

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

/// Rows to search with, or among. Two rows are relevant to each other if they share a label.
struct Collection {
  const Vectors& vectors;
  Rows labels;
};

struct RetrievalProtocol {
  size_t max_queries = 0;        ///< 0 for all
  size_t seed = 0;               ///< which draws them, if there are more
  bool skip_unlabelled = false;  ///< among the queries, and in the gallery
  bool same_rows = false;        ///< whether other vectors of the queries are still of the gallery's rows
  Cosines cosines = Cosines::kExact;
};

/// As `draw_rows`, among the rows that have a label.
std::vector<std::uint32_t> draw_labelled_rows(Key key, const Rows& labels, size_t count);

Figures figures_of(const QueryScores& scores);

struct Retrieval {
  size_t queries = 0;
  size_t unlabelled_queries = 0;
  QueryScores mean;

  /// Each query that counts, by its row.
  std::vector<std::pair<std::uint32_t, QueryScores>> each;

  Figures figures() const { return figures_of(mean); }
};

/// Ranks the whole gallery for each query by cosine. If both have the same `vectors`, a query does not find itself.
/// The helpers of `work` share the queries. Only they need the rows, and only they get the result.
Retrieval measure_retrieval(const Collection& queries, const Collection& gallery, const RetrievalProtocol& protocol,
                            const SharedWork& work = {}, const std::string& what = "ranking");

}  // namespace manywing
