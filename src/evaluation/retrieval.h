#pragma once

#include "core/figures.h"
#include "evaluation/ranked_list.h"
#include "parallel/shared_work.h"
#include "similarity/similarity.h"

namespace manywing {

/// Rows to search with, or among. Two rows are relevant to each other if they share a label.
struct Collection {
  const Vectors& vectors;
  Rows labels;
};

struct RetrievalProtocol {
  size_t max_queries = 0;  ///< 0 for all
  size_t seed = 0;         ///< which draws them, if there are more
  bool skip_unlabelled = false;
  bool same_rows = false;  ///< whether other vectors of the queries are still of the gallery's rows
};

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
