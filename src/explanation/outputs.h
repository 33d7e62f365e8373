#pragma once

#include "explanation/attributor.h"
#include "similarity/kmeans.h"

namespace manywing {

/// What is explained for each of some rows: one of several outputs. They are known once a row has been aimed at.
class Outputs {
 public:
  /// A row's output is the `wanted` one, or else its likeliest class or label, or its number that is furthest from the
  /// reference's. Numbers are in the file's units, and all else is in logits. A class's logit is less the mean of all.
  static Outputs of_task(const TrainedModel& model, size_t task, const std::string& wanted, size_t rows);
  /// A row's output is how far its embedding lies towards its cluster. `embedding` has the rows of `clusters`.
  static Outputs of_clusters(ConstWindow embedding, const Groups& clusters);

  /// It must stay where it is while that is used.
  Attributor::Aim aim();

  Words names;
  bool are_groups = true;  ///< whether a row belongs to its output, as to its class

  struct Row {
    std::uint32_t output = 0;
    double value = 0;
    double baseline = 0;  ///< the reference's value
  };
  std::vector<Row> rows;

 private:
  enum class Choice { kGiven, kHighest, kFurthest };

  void aim_at(size_t first, ConstWindow embedding, Window directions);
  void to_file_units(size_t first, ConstWindow embedding, Window directions);

  Choice choice_ = Choice::kGiven;
  Matrix directions_;  ///< [outputs x dimensions]
  std::vector<float> biases_;
  const TrainedModel* model_ = nullptr;  ///< null unless the outputs are its numbers
  size_t task_ = 0;
};

}  // namespace manywing
