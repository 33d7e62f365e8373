#pragma once

#include "report/html.h"
#include "report/run.h"

namespace manywing {

// The parts of the page. Each is empty where the run has nothing to show.

/// From metrics.json: the model against the baselines, precision and recall, and each label's F1.
Html result_sections(const Run& run);
/// From the log.
Html learning_section(const Run& run);
Html time_section(const Run& run);
/// From the model and the data: the map, example queries, and topics.
Html example_sections(const Run& run);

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

/// A point [rows x 2] for each row, by exact t-SNE (van der Maaten and Hinton) on cosine distances. Time and memory
/// grow with the square of the rows.
Matrix tsne(ConstWindow embedding);

}  // namespace manywing
