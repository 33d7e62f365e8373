#include "evaluation/neighbour_labels.h"

#include "core/random.h"

namespace manywing {

NeighbourLabels::NeighbourLabels(const Vectors& vectors, Rows labels, size_t seed)
    : vectors_(&vectors), labels_(labels), similarity_(vectors) {
  constexpr size_t kFittingRows = 2000;
  const auto rows = draw_rows(Key(seed).with("neighbour threshold"), vectors.rows(), kFittingRows);
  RowStore truth(labels.columns(), true);
  for (const std::uint32_t row : rows) truth.append(labels, row);
  threshold_ = fit_threshold(frequencies(vectors, rows).window(), truth.window());
}

Matrix NeighbourLabels::frequencies(const Vectors& queries) {
  return frequencies(queries, draw_rows(Key(0), queries.rows(), 0));
}

Matrix NeighbourLabels::frequencies(const Vectors& queries, std::span<const std::uint32_t> rows) {
  constexpr size_t kNeighbours = 30;
  Matrix result(rows.size(), labels_.columns());
  const auto nearest = similarity_.nearest(queries, rows, kNeighbours, &queries == vectors_);
  for (size_t q = 0; q < rows.size(); ++q) {
    const float share = 1 / static_cast<float>(nearest[q].size());
    for (const Match match : nearest[q]) {
      labels_.for_each_nonzero(match.index, [&](size_t label, float /*value*/) { result(q, label) += share; });
    }
  }
  return result;
}

}  // namespace manywing
