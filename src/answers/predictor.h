#pragma once

#include "manywing/results.h"
#include "trained/trained_model.h"

namespace manywing {

/// Scores and predictions of one task, for a block of embeddings at a time.
class Predictor {
 public:
  Predictor(const TrainedModel& model, size_t task, size_t most_rows = kEmbeddingBlock);

  Outcome outcome() const { return outcome_; }

  struct Block {
    ConstWindow scores;      ///< [rows x outputs]
    ConstWindow prediction;  ///< the same shape, as `decide` gives it
  };
  /// Valid until the next call.
  Block predict(ConstWindow embedding);
  /// The targets in the units of the predictions, dense, and NaN where missing. Valid until the next call.
  ConstWindow restore(const Input& targets);

 private:
  const Encoding* encoding_;
  Outcome outcome_;
  std::unique_ptr<Task> task_;
  Threshold threshold_;
  Matrix prediction_;
  Matrix targets_;
};

/// The indices of the tasks that predict something. Refuses a model that has none.
std::vector<size_t> predicting_tasks(const TrainedModel& model);

/// The index of the one that has this name.
size_t find_predicting_task(const TrainedModel& model, const std::string& task);

/// The class of each column of a task's scores: its number, or where the classes are text, its place among them.
std::vector<std::int64_t> class_numbers(const Encoding& target);

/// The name of each column of a task's scores; where the data had none, its class or its number.
Words output_names(const Encoding& target);

/// All rows at once, for the task of this name.
Prediction predict_rows(const TrainedModel& model, const Split& split, const std::string& task);

}  // namespace manywing
