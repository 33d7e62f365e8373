#include "evaluation/retrieval.h"

#include "core/random.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

constexpr size_t kDepth = 100;
constexpr size_t kNdcgDepth = 10;

}  // namespace

Figures figures_of(const QueryScores& scores) {
  return {{"mean_precision@100", scores.mean_precision},
          {"ndcg@10", scores.ndcg},
          {"map@100", scores.top_average_precision},
          {"map", scores.average_precision}};
}

Retrieval measure_retrieval(const Collection& queries, const Collection& gallery, const RetrievalProtocol& protocol) {
  Retrieval result;
  auto rows = draw_rows(Key(protocol.seed).with("queries"), queries.vectors.rows(), protocol.max_queries);
  result.queries = rows.size();
  const auto is_unlabelled = [&](size_t row) { return all_within(queries.labels.values(row), 0); };
  for (const std::uint32_t row : rows) {
    if (!protocol.skip_unlabelled || !is_unlabelled(row)) result.each.emplace_back(row, QueryScores());
  }
  result.unlabelled_queries = std::erase_if(rows, is_unlabelled);
  if (rows.empty() || gallery.vectors.rows() == 0) return result;
  const double weight = 1 / static_cast<double>(result.each.size());

  RowStore labels(gallery.labels.columns(), true);
  labels.append(gallery.labels);
  const RowStore rows_with_label = labels.transposed();
  const Similarity similarity(gallery.vectors);
  const std::vector<Sorter> sorters(similarity.workers());
  std::vector<std::vector<std::uint32_t>> all_keys(similarity.workers());

  similarity.for_each_query(queries.vectors, rows, [&](size_t worker, size_t q, std::span<const float> cosines) {
    std::vector<std::uint32_t>& keys = all_keys[worker];
    keys.resize(cosines.size());
    std::ranges::transform(cosines, keys.begin(), [](float cosine) { return ranking_key(cosine); });
    queries.labels.for_each_nonzero(rows[q], [&](size_t label, float /*value*/) {
      for (const std::uint32_t row : rows_with_label.window().indices(label)) keys[row] |= 1;
    });
    if (protocol.same_rows || &queries.vectors == &gallery.vectors) {
      keys[rows[q]] = keys.back();
      keys.pop_back();
    }
    sorters[worker].descending(keys);
    std::ranges::lower_bound(result.each, rows[q], {}, [](const auto& one) { return one.first; })->second =
        score_ranked_list(keys, kDepth, kNdcgDepth);
  });
  for (const auto& [row, scores] : result.each) result.mean.add(scores, weight);
  return result;
}

}  // namespace manywing
