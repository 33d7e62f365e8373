#include "answers/predictor.h"

#include <cmath>
#include <numeric>

#include "answers/passes.h"

namespace manywing {

Predictor::Predictor(const TrainedModel& model, size_t task, size_t most_rows)
    : encoding_(&model.schema.tasks[task]),
      outcome_(model.settings.tasks[task].outcome()),
      task_(model.task(task, model.compute(most_rows))),
      threshold_(model.threshold(task)),
      prediction_(most_rows, encoding_->width()),
      targets_(most_rows, encoding_->width()) {}

Predictor::Block Predictor::predict(ConstWindow embedding) {
  const Window scores = task_->predict(embedding);
  restore_units(encoding_->transforms, scores);
  for (size_t r = 0; r < scores.rows; ++r) decide(outcome(), scores.row(r), threshold_, prediction_.row(r));
  return {scores, prediction_.top(scores.rows)};
}

ConstWindow Predictor::restore(const Input& targets) {
  const Window dense = targets_.top(targets.values.rows());
  targets.values.copy_to(dense);
  restore_units(encoding_->transforms, dense);
  targets.fill_gaps(dense, std::nanf(""));
  return dense;
}

std::vector<size_t> predicting_tasks(const TrainedModel& model) {
  std::vector<size_t> indices;
  for (size_t t = 0; t < model.settings.tasks.size(); ++t) {
    if (model.settings.tasks[t].has_head()) indices.push_back(t);
  }
  if (indices.empty())
    refuse("This model has no task to predict. Train one with a [tasks.NAME] table, or use `embed`.");
  return indices;
}

std::vector<std::int64_t> class_numbers(const Encoding& target) {
  if (!target.classes.empty()) return target.classes[0];
  std::vector<std::int64_t> numbers(target.width());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Words output_names(const Encoding& target) {
  Words names = target.names;
  for (const std::int64_t number : names.empty() ? class_numbers(target) : std::vector<std::int64_t>())
    names.push_back(std::to_string(number));
  return names;
}

size_t find_predicting_task(const TrainedModel& model, const std::string& task) {
  const std::vector<size_t> indices = predicting_tasks(model);
  Words names;
  for (const size_t t : indices) names.push_back(model.settings.tasks[t].name);
  const auto found = std::ranges::find(names, task);
  if (found == names.end()) refuse("The model predicts no task \"{}\". {}", task, suggest(task, names));
  return indices[found - names.begin()];
}

Prediction predict_rows(const TrainedModel& model, const Split& split, const std::string& task) {
  const size_t index = find_predicting_task(model, task);
  const Encoding& target = model.schema.tasks[index];

  Prediction all;
  all.columns = output_names(target);
  Predictor predictor(model, index, std::min(split.rows(), kEmbeddingBlock));
  for_each_embedded(model, split, {}, [&](size_t /*first*/, ConstWindow embedding) {
    const auto [scores, prediction] = predictor.predict(embedding);
    std::ranges::copy(scores.flat(), std::back_inserter(all.scores));
    std::ranges::copy(prediction.flat(), std::back_inserter(all.values));
    for (size_t r = 0; r < scores.rows && predictor.outcome() == Outcome::kClass; ++r) {
      all.classes.push_back(all.columns[index_of_largest(prediction.row(r))]);
    }
  });
  return all;
}

}  // namespace manywing
