#include "answers/topics.h"

#include "data/schema/block_reader.h"
#include "kernels/cpu/activations.h"
#include "kernels/cpu/sort.h"
#include "kernels/cpu/vectors.h"

namespace manywing {

namespace {

/// [columns x dimensions]
Matrix probed_effects(const TrainedModel& model, size_t view) {
  // A row for each column, and a last one of zeros.
  const size_t columns = model.schema.views[view].width();
  std::vector<OwnedInput> probes;
  for (const Encoding& encoding : model.schema.views) {
    RowStore& rows = probes.emplace_back(OwnedInput{RowStore(encoding.width(), true), {}}).values;
    for (std::uint32_t c = 0; c <= columns; ++c) {
      const size_t ones = &encoding == &model.schema.views[view] && c < columns ? 1 : 0;
      rows.append_entries({&c, ones}, {std::array{1.0F}.data(), ones});
    }
  }
  const Matrix embedding = model.block_embedder().embed(inputs_of(probes));

  Matrix effects(columns, embedding.columns());
  for (size_t c = 0; c < columns; ++c) subtract(embedding.row(c), embedding.row(columns), effects.row(c));
  return effects;
}

/// Each column's mean or probability in each topic, less its mean over the topics.
Matrix topic_effects(const TrainedModel& model, size_t view) {
  const LayerId id = LayerId::of_view(model.settings.views[view].name);
  const Parameter* logs = model.parameters.find(id, Role::kLogProbability);
  Matrix effects((logs != nullptr ? *logs : model.parameters.at(id, Role::kMean)).values());
  if (logs != nullptr) exponentiate(effects.flat());
  for (size_t c = 0; c < effects.rows(); ++c)
    affine(effects.row(c), 1, -sum(effects.row(c)) / static_cast<float>(effects.columns()), effects.row(c));
  return effects;
}

}  // namespace

std::vector<TopicColumns> strongest_columns(const TrainedModel& model, size_t view, size_t count) {
  const Matrix all = model.settings.is_topic_model() ? topic_effects(model, view) : probed_effects(model, view);
  const size_t columns = all.rows();
  std::vector<TopicColumns> topics(all.columns());
  std::vector<float> effects(columns);
  std::vector<Match> best;
  const Words names = model.schema.views[view].column_names();
  for (size_t k = 0; k < topics.size(); ++k) {
    for (const float sign : {1.0F, -1.0F}) {
      for (size_t c = 0; c < columns; ++c) effects[c] = sign * all(c, k);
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
