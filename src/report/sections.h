#pragma once

#include "report/html.h"
#include "report/row_map.h"
#include "report/run.h"

namespace manywing {

// The parts of the page. Each is empty where the run has nothing to show.

/// From metrics.json: the model against the baselines, precision and recall, and each label's F1.
Html result_sections(const Run& run);
/// From the log.
Html learning_section(const Run& run);
Html time_section(const Run& run);
/// The first figure of each table, in large type.
Html headline(const Run& run);

/// `run_number` tells the maps of one page apart.
Html map_section(const RowMap& map, size_t run_number);
/// For the first task that predicts something, or else for the map's clusters.
Html driver_section(const TrainedModel& model, const RowMap& map);
/// Of a harmonium or a topic model.
Html topic_section(const TrainedModel& model);

/// A sample of the test rows, or else of the validation rows, or else of the training rows.
struct HeldOutRows {
  std::string kind;
  Split rows;
  Matrix embedding;
};
Html answer_section(const TrainedModel& model, const HeldOutRows& held_out);
Html query_section(const TrainedModel& model, const HeldOutRows& held_out);

/// A line for each epoch's figure at `pointer`, such as "/validation/loss".
std::vector<std::pair<double, double>> by_epoch(const Run::Stage& stage, const Json::json_pointer& pointer);
/// Precision against recall for "retrieval" or "baseline".
std::vector<std::pair<double, double>> precision_by_recall(const Run& run, const std::string& which);

/// The array `thumbnails` of a split: rows x height x width, with a last axis of 1, 3 or 4 colours or without.
class Pictures {
 public:
  explicit Pictures(const Split& split);

  /// An image that holds its own data, or nothing if the split has no pictures.
  Html of(size_t file_row) const;

 private:
  std::shared_ptr<const Array> array_;
};

}  // namespace manywing
