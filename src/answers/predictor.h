#pragma once

#include "manywing/results.h"
#include "trained/trained_model.h"

namespace manywing {

/// Scores and predictions of one task, for a block of embeddings at a time. Numbers come in the file's units, unless
/// the task has `lasting_transforms`.
class Predictor {
 public:
  Predictor(const TrainedModel& model, size_t task, size_t most_rows = kEmbeddingBlock);

  Outcome outcome() const { return outcome_; }
  bool gives_numbers() const { return outcome_ == Outcome::kValues || outcome_ == Outcome::kCounts; }
  /// Of each column of the scores; where the data had none, its class or its number.
  const Words& names() const { return names_; }
  /// What the scores of each column still lack of the file's units, since float32 could not hold the sum. Empty if
  /// none.
  std::span<const double> offsets() const { return restores_units_ ? encoding_->offsets : std::span<const double>(); }
  /// Reads the targets in the units of the predictions.
  Encoding target_encoding() const;

  struct Block {
    ConstWindow scores;      ///< [rows x outputs]
    ConstWindow prediction;  ///< the same shape, as `decide` gives it
  };
  /// Valid until the next call.
  Block predict(ConstWindow embedding);
  /// One row's prediction, if it is not numbers: a class, labels such as "a|b", or a ranking such as "b>a".
  std::string in_words(std::span<const float> prediction) const;

 private:
  const Encoding* encoding_;
  Outcome outcome_;
  bool restores_units_;
  Words names_;
  std::unique_ptr<Task> task_;
  Threshold threshold_;
  Matrix prediction_;
};

/// A task's transforms if they have no way back, so that its answers are in their units. Otherwise none.
Words lasting_transforms(const TrainedModel& model, size_t task);
/// Says so, if it has any.
void warn_of_units(const TrainedModel& model, size_t task, const Warn& warn);

/// The indices of the tasks that predict something. Refuses a model that has none.
std::vector<size_t> predicting_tasks(const TrainedModel& model);

/// The index of the one that has this name.
size_t find_predicting_task(const TrainedModel& model, const std::string& task);

/// The class of each column of a task's scores: its number, or where the classes are text, its place among them.
std::vector<std::int64_t> class_numbers(const Encoding& target);

/// All rows at once, for the task of this name.
Prediction predict_rows(const TrainedModel& model, const Split& split, const std::string& task, const Warn& warn);

}  // namespace manywing
