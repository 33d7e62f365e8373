#pragma once

#include "trained/trained_model.h"

namespace manywing {

struct ColumnEffect {
  std::string name;
  float effect;
};

/// The columns of one view that raise and lower one dimension of the embedding most, the strongest first.
struct TopicColumns {
  std::vector<ColumnEffect> raising;
  std::vector<ColumnEffect> lowering;
};

/// For each dimension of the embedding, up to `count` columns of `view` at either end. A column's effect is the change
/// when it alone goes from 0 to 1 after its transform: for a harmonium, its weight. In a topic model it is by how much
/// its mean or its probability lies above that of the average topic.
std::vector<TopicColumns> strongest_columns(const TrainedModel& model, size_t view, size_t count);

}  // namespace manywing
