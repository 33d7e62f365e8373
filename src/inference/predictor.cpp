#include "inference/predictor.h"

namespace manywing {

Predictor::Predictor(const TrainedModel& model, size_t task)
    : encoding_(&model.tasks[task]),
      head_(model.parameters, model.settings.tasks[task], model.compute(kEncodingBlock)),
      threshold_(model.threshold(task)),
      prediction_(kEncodingBlock, encoding_->width()),
      targets_(kEncodingBlock, encoding_->width()) {}

Predictor::Block Predictor::predict(ConstView embedding) {
  const View scores = head_.predict(embedding);
  restore_units(encoding_->transforms, scores);
  for (size_t r = 0; r < scores.rows; ++r) decide(outcome(), scores.row(r), threshold_, prediction_.row(r));
  return {scores, prediction_.top(scores.rows)};
}

ConstView Predictor::restore(const Rows& targets) {
  const View dense = targets_.top(targets.rows());
  targets.copy_to(dense);
  restore_units(encoding_->transforms, dense);
  return dense;
}

void fit_thresholds(TrainedModel& model, const Split& training, const std::optional<Split>& held_out) {
  constexpr size_t kFewestRows = 50;
  constexpr size_t kMostRows = 5000;
  for (size_t t = 0; t < model.tasks.size(); ++t) {
    const Encoding& target = model.tasks[t];
    if (type_of(model.settings.tasks[t]).outcome != Outcome::kLabelSet) continue;
    Predictor predictor(model, t);
    Matrix probabilities(0, target.width());
    RowStore labels(target.width(), true);
    const auto add_rows_of = [&](const Split& split) {
      const Split sample =
          split.select(draw_rows(Key(model.settings.data.split_seed).with("threshold"), split.rows(), kMostRows));
      for_each_embedded(model, sample, {&target},
                        [&](size_t /*first*/, ConstView embedding, std::span<const Input> fields) {
                          const ConstView scores = predictor.predict(embedding).scores;
                          for (size_t r = 0; r < scores.rows; ++r) {
                            if (!fields.back().has(r)) continue;
                            probabilities.append_row(scores.row(r));
                            labels.append(fields.back().values, r);
                          }
                        });
    };
    if (held_out) add_rows_of(*held_out);
    if (labels.rows() < kFewestRows) add_rows_of(training);
    model.thresholds[model.settings.tasks[t].name] = fit_threshold(probabilities.view(), labels.view());
  }
}

}  // namespace manywing
