#pragma once

#include "answers/passes.h"
#include "evaluation/intervals.h"

namespace manywing {

struct TaskResult {
  std::string name;
  Figures figures;
  Intervals intervals;  ///< of those, if the rows are few
  Words label_names;
  std::vector<Tally::Label> labels;
  Words transforms;  ///< that have no way back. If there are any, the figures are not in the file's units

  /// The views that hold the task's own target. They are hidden while it is measured, unless no other view is left.
  Words leaking_views;
  bool are_hidden = false;

  // These are empty without training rows.
  Figures baseline;  ///< of the nearest training rows
  std::vector<Tally::Label> baseline_labels;
  size_t neighbours = 0;
  size_t neighbour_rows = 0;  ///< that were searched
  Figures constant;           ///< of one answer for all rows
  std::string constant_name;  ///< "majority" or "mean"
};

/// Of the tasks whose targets the split has; only the root's result is whole. On every helper `embedding`, unless null,
/// gets that of the rows.
std::vector<TaskResult> measure_tasks(const TrainedModel& model, const Split& split,
                                      const std::optional<Split>& training, Vectors* embedding, const SharedWork& work);

}  // namespace manywing
