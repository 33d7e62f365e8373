#include <cmath>

#include "core/row_exchange.h"
#include "data/block_reader.h"
#include "data/statistics.h"
#include "inference/predictor.h"
#include "training/fit.h"

namespace manywing {
namespace {

constexpr size_t kFewestRows = 50;
constexpr size_t kMostRows = 5000;
constexpr double kCellWeight = 0.6;

/// On the root, some rows that have the task's target.
struct Sample {
  RowStore probabilities;
  RowStore labels;
};

/// `all_rows` are the numbers of all ranks' rows, of which `own` has this rank's.
void add_sample(const Context& context, size_t task, const Inputs& own, const std::vector<std::uint32_t>& all_rows,
                Sample& sample) {
  const Input& target = own.targets[task];
  std::vector<std::uint32_t> numbers;
  std::vector<std::uint32_t> indices;
  for (const size_t drawn :
       draw_rows(Key(context.settings().data.split_seed).with("threshold"), all_rows.size(), kMostRows)) {
    const auto index =
        static_cast<size_t>(std::ranges::lower_bound(own.file_rows, all_rows[drawn]) - own.file_rows.begin());
    if (index == own.file_rows.size() || own.file_rows[index] != all_rows[drawn] || !target.has(index)) continue;
    numbers.push_back(all_rows[drawn]);
    indices.push_back(static_cast<std::uint32_t>(index));
  }
  std::vector<Field> views;
  for (const Input& view : own.views) views.push_back(BatchBuffer(view, 0).gather(indices));
  Predictor predictor(context.model, task);
  Matrix probabilities(0, target.values.columns());
  const Matrix embedding = context.model.block_encoder().encode(inputs_of(views));
  for (size_t first = 0; first < embedding.rows(); first += kEncodingBlock) {
    const size_t rows = std::min(kEncodingBlock, embedding.rows() - first);
    probabilities.append_rows(predictor.predict(embedding.window().slice_rows(first, rows)).scores);
  }
  const Field labels = BatchBuffer(target, 0).gather(indices);
  sample.probabilities.append(gather_rows(probabilities.window(), numbers, context.collective).window());
  sample.labels.append(gather_rows(labels.values.window(), numbers, context.collective).window());
}

/// A hit of a rare label does more for macro F1, so it is worth a lower chance.
std::vector<float> factors_by_frequency(const Input& target, Collective& collective) {
  const std::vector<double> shares = column_statistics(target, collective).mean;
  const double largest = std::ranges::max(shares);
  std::vector<float> factors;
  for (const double share : shares) factors.push_back(share > 0 ? static_cast<float>(std::sqrt(share / largest)) : 1);
  return factors;
}

}  // namespace

void fit_thresholds(const Context& context) {
  const TrainingData& data = context.data;
  for (size_t t = 0; t < context.settings().tasks.size(); ++t) {
    const TaskSettings& task = context.settings().tasks[t];
    if (task.outcome() != Outcome::kLabelSet) continue;
    const size_t width = context.model.schema.tasks[t].width();
    Sample sample{{width, false}, {width, true}};
    add_sample(context, t, data.validation, data.all_validation_rows, sample);
    bool is_enough = sample.labels.rows() >= kFewestRows;
    context.collective.broadcast(is_enough);
    if (!is_enough)
      add_sample(context, t, data.training, data.stream.assignment().rows_for(RowAssignment::Use::kTraining), sample);
    const bool is_balanced = task.threshold == ThresholdRule::kBalanced;
    Threshold& threshold = context.model.thresholds[task.name] = {};
    if (is_balanced) threshold.label_factors = factors_by_frequency(data.training.targets[t], context.collective);
    context.collective.on_root("fitting a threshold", [&] {
      threshold = fit_threshold(sample.probabilities.window().dense(), sample.labels.window(),
                                is_balanced ? kCellWeight : 0, threshold.label_factors);
    });
    context.collective.broadcast(threshold.factor);
    context.collective.broadcast(threshold.exponent);
  }
}

}  // namespace manywing
