#include <cmath>

#include "answers/predictor.h"
#include "data/batches/statistics.h"
#include "data/schema/block_reader.h"
#include "parallel/row_exchange.h"
#include "training/fit.h"

namespace manywing {
namespace {

constexpr double kCellWeight = 0.6;

/// On the root, some rows that have the task's target.
struct Sample {
  RowStore probabilities;
  RowStore labels;
};

/// Some of this rank's rows, which are among a draw from those of all ranks.
struct Drawn {
  std::vector<std::uint32_t> numbers;  ///< in the file
  std::vector<std::uint32_t> places;   ///< among this rank's
};

Drawn draw(const Context& context, std::span<const std::uint32_t> own_rows, std::span<const std::uint32_t> all_rows) {
  std::vector<std::uint32_t> wanted =
      draw_rows(Key(context.settings().data.split_seed).with("threshold"), all_rows.size(), kMostThresholdRows);
  for (std::uint32_t& row : wanted) row = all_rows[row];
  Drawn drawn;
  for (std::uint32_t place = 0; place < own_rows.size(); ++place) {
    if (!std::ranges::binary_search(wanted, own_rows[place])) continue;
    drawn.numbers.push_back(own_rows[place]);
    drawn.places.push_back(place);
  }
  return drawn;
}

/// Adds those of the rows that have the target. `numbers` are theirs in the file.
void add_sample(const Context& context, size_t task, std::span<const Input> views, const Input& target,
                std::vector<std::uint32_t> numbers, Sample& sample) {
  for (size_t r = 0; r < numbers.size(); ++r) {
    if (!target.has(r)) numbers[r] = kLeftOut;
  }
  Predictor predictor(context.model, task);
  Matrix probabilities(0, target.values.columns());
  const Matrix embedding = context.model.block_embedder().embed(views);
  for (size_t first = 0; first < embedding.rows(); first += kEmbeddingBlock) {
    const size_t rows = std::min(kEmbeddingBlock, embedding.rows() - first);
    probabilities.append_rows(predictor.predict(embedding.window().slice_rows(first, rows)).scores);
  }
  sample.probabilities.append(gather_rows(probabilities.window(), numbers, context.collective).window());
  sample.labels.append(gather_rows(target.values, numbers, context.collective).window());
}

void add_validation_rows(const Context& context, size_t task, Sample& sample) {
  const Inputs& own = context.data.validation;
  const Drawn drawn = draw(context, own.file_rows, context.data.all_validation_rows);
  const auto pick = [&](const Input& rows) {
    OwnedInput picked{RowStore(rows.values.columns(), rows.values.is_sparse()), {}};
    picked.values.reserve(drawn.places.size(), 0);
    for (const std::uint32_t place : drawn.places) picked.append(rows, place);
    return picked;
  };
  std::vector<OwnedInput> views;
  std::ranges::transform(own.views, std::back_inserter(views), pick);
  add_sample(context, task, inputs_of(views), pick(own.targets[task]).window(), drawn.numbers, sample);
}

void add_training_rows(const Context& context, size_t task, Sample& sample) {
  const TrainingData& data = context.data;
  const Drawn drawn =
      draw(context, data.stream.shard_rows(), data.stream.assignment().rows_for(RowAssignment::Use::kTraining));
  add_sample(context, task, inputs_of(pick_all(data.training.views, drawn.places)),
             data.training.targets[task]->pick(drawn.places).window(), drawn.numbers, sample);
}

/// A hit of a rare label does more for macro F1, so it is worth a lower chance.
std::vector<float> factors_by_frequency(const ShardRows& target, Collective& collective) {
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
    add_validation_rows(context, t, sample);
    bool is_enough = sample.labels.rows() >= kFewestThresholdRows;
    context.collective.broadcast(is_enough);
    if (!is_enough) add_training_rows(context, t, sample);
    const bool is_balanced = task.threshold == ThresholdRule::kBalanced;
    Threshold& threshold = context.model.thresholds[task.name] = context.model.unfitted_threshold(t);
    if (is_balanced) threshold.label_factors = factors_by_frequency(*data.training.targets[t], context.collective);
    context.collective.on_root("fitting a threshold", [&] {
      threshold = fit_threshold(sample.probabilities.window().dense(), sample.labels.window(),
                                is_balanced ? kCellWeight : 0, threshold);
    });
    context.collective.broadcast(threshold.factor);
    context.collective.broadcast(threshold.exponent);
  }
}

}  // namespace manywing
