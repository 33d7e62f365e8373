#include "inference/topics.h"

#include "data/block_reader.h"
#include "kernels/sort.h"

namespace manywing {

std::vector<TopicColumns> strongest_columns(const TrainedModel& model, size_t view, size_t count) {
  // A row for each column, and a last one of zeros.
  const size_t columns = model.schema.views[view].width();
  std::vector<Field> probes;
  for (const Encoding& encoding : model.schema.views) {
    RowStore& rows = probes.emplace_back(Field{RowStore(encoding.width(), true), {}}).values;
    for (std::uint32_t c = 0; c <= columns; ++c) {
      const size_t ones = &encoding == &model.schema.views[view] && c < columns ? 1 : 0;
      rows.append_entries({&c, ones}, {std::array{1.0F}.data(), ones});
    }
  }
  const Matrix embedding = model.block_encoder().encode(inputs_of(probes));

  std::vector<TopicColumns> topics(embedding.columns());
  std::vector<float> effects(columns);
  std::vector<Match> best;
  const Words names = model.schema.views[view].column_names();
  for (size_t k = 0; k < topics.size(); ++k) {
    for (const float sign : {1.0F, -1.0F}) {
      for (size_t c = 0; c < columns; ++c) effects[c] = sign * (embedding(c, k) - embedding(columns, k));
      top_k(effects, std::min(count, columns), best);
      for (const Match match : best) {
        if (match.score > 0)
          (sign > 0 ? topics[k].raising : topics[k].lowering).push_back({names[match.index], sign * match.score});
      }
    }
  }
  return topics;
}

}  // namespace manywing
