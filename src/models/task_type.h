#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/domain.h"

namespace manywing {

/// Working memory for a loss, with room for one entry for each output.
struct TaskScratch {
  explicit TaskScratch(std::size_t outputs) : values(outputs), order(outputs), totals(outputs) {}
  std::vector<float> values;
  std::vector<std::uint32_t> order;
  std::vector<double> totals;
};

/// A kind of task on top of the embedding. Its scores are linear in the embedding.
struct TaskType {
  std::string_view name;
  Domain domain;
  Outcome outcome;
  std::span<const std::string_view> transform;  ///< the default, unless the task reconstructs a view
  /// Returns one row's loss, and turns its `scores` into the loss's gradient with respect to them.
  double (*loss)(std::span<float> scores, std::span<const float> target, TaskScratch& scratch);
  /// Turns one row's scores into what users see: values, rates or probabilities.
  void (*link)(std::span<float> scores);
  /// The bias to start from, for a column whose targets have this mean.
  float (*bias_for_mean)(double mean);

  /// If not, it predicts nothing, and has none of these functions.
  bool has_head() const { return outcome != Outcome::kNone; }
};

/// `key` is the setting that gave the name.
const TaskType& find_task_type(std::string_view name, std::string_view key);

extern const TaskType kRegressionTask;
extern const TaskType kLogisticTask;
extern const TaskType kPoissonTask;
extern const TaskType kMulticlassTask;
extern const TaskType kRankingTask;
extern const TaskType kMultilabelTask;
extern const TaskType kMaxMarginTask;
extern const TaskType kNeighboursTask;

}  // namespace manywing
