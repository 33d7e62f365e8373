#include "answers/predictor.h"

#include <numeric>

#include "answers/passes.h"
#include "data/schema/offsets.h"

namespace manywing {

Predictor::Predictor(const TrainedModel& model, size_t task, size_t most_rows)
    : encoding_(&model.schema.tasks[task]),
      outcome_(model.settings.tasks[task].outcome()),
      restores_units_(gives_numbers() && has_way_back(encoding_->transforms)),
      names_(encoding_->names),
      task_(model.task(task, model.compute(most_rows))),
      threshold_(model.threshold(task)),
      prediction_(most_rows, encoding_->width()) {
  if (!names_.empty()) return;
  for (const std::int64_t number : class_numbers(*encoding_)) names_.push_back(std::to_string(number));
}

Encoding Predictor::target_encoding() const {
  Encoding target = *encoding_;
  // Undoing them would not do: "round" loses what it has rounded off.
  if (restores_units_) target.transforms.clear();
  return target;
}

Predictor::Block Predictor::predict(ConstWindow embedding) {
  const Window scores = task_->predict(embedding);
  if (restores_units_) restore_units(encoding_->transforms, scores);
  for (size_t r = 0; r < scores.rows; ++r) decide(outcome_, scores.row(r), threshold_, prediction_.row(r));
  return {scores, prediction_.top(scores.rows)};
}

std::string Predictor::in_words(std::span<const float> prediction) const {
  if (outcome_ == Outcome::kFlags && names_.size() == 1) return prediction[0] != 0 ? "1" : "0";
  const bool is_ranking = outcome_ == Outcome::kRanking;
  Words chosen(is_ranking ? names_.size() : 0);
  for (size_t c = 0; c < names_.size(); ++c) {
    if (is_ranking) chosen[static_cast<size_t>(prediction[c]) - 1] = names_[c];
    if (!is_ranking && prediction[c] != 0) chosen.push_back(names_[c]);
  }
  return join(chosen, is_ranking ? ">" : "|");
}

Words lasting_transforms(const TrainedModel& model, size_t task) {
  return has_way_back(model.schema.tasks.at(task).transforms) ? Words() : model.settings.tasks[task].transform;
}

void warn_of_units(const TrainedModel& model, size_t task, const Warn& warn) {
  const Words steps = lasting_transforms(model, task);
  if (steps.empty()) return;
  warn(fmt::format("{}.transform cannot be undone, so its answers are not in the file's units, but as after {}.",
                   model.schema.tasks[task].key, join(steps)));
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

size_t find_predicting_task(const TrainedModel& model, const std::string& task) {
  const std::vector<size_t> indices = predicting_tasks(model);
  Words names;
  for (const size_t t : indices) names.push_back(model.settings.tasks[t].name);
  const auto found = std::ranges::find(names, task);
  if (found == names.end()) refuse("The model predicts no task \"{}\". {}", task, suggest(task, names));
  return indices[found - names.begin()];
}

Prediction predict_rows(const TrainedModel& model, const Split& split, const std::string& task, const Warn& warn) {
  const size_t index = find_predicting_task(model, task);
  warn_of_units(model, index, warn);
  Predictor predictor(model, index, std::min(split.rows(), kEmbeddingBlock));
  Prediction all;
  all.columns = predictor.names();
  for_each_embedded(model, split, {}, [&](size_t /*first*/, ConstWindow embedding) {
    const auto [scores, prediction] = predictor.predict(embedding);
    std::ranges::copy(scores.flat(), std::back_inserter(all.scores));
    std::ranges::copy(prediction.flat(), std::back_inserter(all.values));
    for (size_t r = 0; r < scores.rows && predictor.outcome() == Outcome::kClass; ++r)
      all.classes.push_back(predictor.in_words(prediction.row(r)));
  });
  if (predictor.offsets().empty()) return all;
  all.precise_values.assign(all.values.begin(), all.values.end());
  add_offsets(predictor.offsets(), all.precise_values);
  all.scores = all.values = {all.precise_values.begin(), all.precise_values.end()};
  return all;
}

}  // namespace manywing
