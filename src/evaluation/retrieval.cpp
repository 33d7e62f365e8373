#include "evaluation/retrieval.h"

#include "core/random.h"
#include "kernels/sort.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

constexpr size_t kDepth = 100;
constexpr size_t kNdcgDepth = 10;

}  // namespace

Figures Retrieval::figures() const {
  return {{"mean_precision@100", mean.mean_precision},
          {"ndcg@10", mean.ndcg},
          {"map@100", mean.top_average_precision},
          {"map", mean.average_precision}};
}

Retrieval measure_retrieval(const Collection& queries, const Collection& gallery, const RetrievalProtocol& protocol) {
  Retrieval result;
  auto rows = draw_rows(Key(protocol.seed).with("queries"), queries.vectors.rows(), protocol.max_queries);
  result.queries = rows.size();
  result.unlabelled_queries =
      std::erase_if(rows, [&](size_t row) { return all_within(queries.labels.values(row), 0); });
  if (rows.empty() || gallery.vectors.rows() == 0) return result;
  const double weight = 1 / static_cast<double>(protocol.skip_unlabelled ? rows.size() : result.queries);

  RowStore labels(gallery.labels.columns(), true);
  labels.append(gallery.labels);
  const RowStore rows_with_label = labels.transposed();
  Similarity similarity(gallery.vectors);
  const Sorter sorter;
  std::vector<std::uint32_t> all_keys(gallery.vectors.rows());
  for (size_t first = 0; first < rows.size(); first += similarity.block_rows()) {
    const auto block = std::span(rows).subspan(first, std::min(similarity.block_rows(), rows.size() - first));
    const ConstView cosines = similarity.score(queries.vectors, block);
    for (size_t q = 0; q < block.size(); ++q) {
      std::span keys(all_keys);
      std::ranges::transform(cosines.row(q), keys.begin(), ranking_key);
      queries.labels.for_each_nonzero(block[q], [&](size_t label, float /*value*/) {
        for (const std::uint32_t row : rows_with_label.view().indices(label)) keys[row] |= 1;
      });
      if (&queries.vectors == &gallery.vectors) {
        keys[block[q]] = keys.back();
        keys = keys.first(keys.size() - 1);
      }
      sorter.descending(keys);
      result.mean.add(score_ranked_list(keys, kDepth, kNdcgDepth), weight);
    }
  }
  return result;
}

}  // namespace manywing
