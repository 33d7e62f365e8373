#pragma once

#include "models/tasks/task.h"
#include "models/units/unit_type.h"

namespace manywing {

/// Working memory for a loss, with room for one entry for each output.
struct TaskScratch {
  explicit TaskScratch(size_t outputs) : values(outputs), order(outputs), totals(outputs) {}
  std::vector<float> values;
  std::vector<std::uint32_t> order;
  std::vector<double> totals;
};

/// What sets one kind of head apart.
struct HeadRule {
  /// Returns one row's loss, and turns its `scores` into the loss's gradient with respect to them.
  double (*loss)(std::span<float> scores, std::span<const float> target, TaskScratch& scratch);
  /// Turns one row's scores into what users see: values, rates or probabilities.
  void (*link)(std::span<float> scores);
  /// The bias to start from, for a column whose targets have this mean.
  float (*bias_for_mean)(double mean);
};

/// A task whose scores are linear in the embedding, with a weight [dimensions x outputs] and a bias.
std::unique_ptr<Task> make_head(const TaskSetup& setup, HeadRule rule);

}  // namespace manywing
