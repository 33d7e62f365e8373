#include "generative/whole_rows.h"

#include "core/random.h"
#include "data/schema/block_reader.h"
#include "kernels/cpu/vectors.h"

namespace manywing {

std::optional<float> total_of_whole_row(const Encoding& view, const Input& rows, size_t r) {
  if (!rows.has(r) || (rows.gaps.rows() > 0 && !rows.gaps_in(r).empty())) return std::nullopt;
  const float total = sum(rows.values.values(r));
  if (view.domain == Domain::kCount) return total;
  const size_t groups = std::max<size_t>(1, view.classes.size());
  if (view.domain == Domain::kCategories && total != static_cast<float>(groups)) return std::nullopt;
  return 1.0F;
}

RowSummary summarize_whole_rows(const Encoding& view, const Split& split) {
  constexpr size_t kMostRows = 20'000;
  RowSummary summary{std::vector<double>(view.width()), {}};
  const Split sample = split.select(draw_rows(Key(0).with("summary"), split.rows(), kMostRows));
  for_each_block(sample, {&view}, [&](size_t /*first*/, std::vector<OwnedInput>& fields) {
    const Input rows = fields.front().window();
    for (size_t r = 0; r < rows.values.rows(); ++r) {
      const std::optional<float> total = total_of_whole_row(view, rows, r);
      if (!total) continue;
      summary.totals.push_back(*total);
      rows.values.for_each_nonzero(r, [&](size_t column, float value) { summary.means[column] += value; });
    }
  });
  for (double& mean : summary.means) mean /= static_cast<double>(std::max<size_t>(1, summary.totals.size()));
  return summary;
}

}  // namespace manywing
