#include <cmath>

#include "answers/predictor.h"
#include "data/batches/statistics.h"
#include "data/schema/block_reader.h"
#include "parallel/row_exchange.h"
#include "training/calibration.h"
#include "training/fit.h"

namespace manywing {
namespace {

constexpr double kCellWeight = 0.5;

/// On the root, some rows that have a task's target.
struct Sample {
  Matrix embedding;
  OwnedInput target;
};

/// Adds the rows that have the target. `members` are those that answer for them, or none.
void add_rows(const Context& context, std::span<const Input> views, const Input& target, DrawnRows drawn,
              std::span<const std::uint8_t> members, Sample& sample) {
  drawn.leave_out_absent(target);
  const auto gathered = [&](const Rows& rows) { return gather_rows(rows, drawn.numbers, context.collective); };
  sample.embedding.append_rows(
      gathered(context.model.block_embedder().embed(views, members).window()).window().dense());
  // A missing cell travels as NaN, and the weight in a last column.
  const size_t labels = target.values.columns();
  Matrix cells(target.values.rows(), labels + 1);
  for (size_t r = 0; r < cells.rows(); ++r) {
    target.copy_cells(r, cells.row(r).first(labels));
    cells(r, labels) = target.weight(r);
  }
  const RowStore all = gathered(cells.window());
  sample.target.values.append(all.window().dense().slice_columns(0, labels));
  for (size_t r = 0; r < all.rows(); ++r) sample.target.present.push_back(all.window().dense()(r, labels));
}

Key key_of(const Context& context) { return Key(context.settings().data.split_seed).with("threshold"); }

void add_validation_rows(const Context& context, size_t task, Sample& sample) {
  const Inputs& own = context.data.validation;
  const DrawnRows drawn = context.data.draw_validation_rows(key_of(context), kMostThresholdRows);
  const auto pick = [&](const Input& rows) {
    OwnedInput picked{RowStore(rows.values.columns(), rows.values.is_sparse()), {}};
    picked.values.reserve(drawn.places.size(), 0);
    for (const std::uint32_t place : drawn.places) picked.append(rows, place);
    return picked;
  };
  std::vector<OwnedInput> views;
  std::ranges::transform(own.views, std::back_inserter(views), pick);
  add_rows(context, inputs_of(views), pick(own.targets[task]).window(), drawn, {}, sample);
}

/// Those that are `in_folds`, or else the others.
void add_training_rows(const Context& context, size_t task, bool in_folds, Sample& sample) {
  const TrainingData& data = context.data;
  const std::vector<std::uint8_t>& folds = context.model.schema.row_folds;
  if (in_folds && folds.empty()) return;
  DrawnRows drawn = data.draw_training_rows(key_of(context), kMostThresholdRows);
  std::vector<std::uint8_t> members;
  for (std::uint32_t& number : drawn.numbers) {
    members.push_back(folds.empty() ? kNoFold : folds[number]);
    if ((members.back() != kNoFold) != in_folds) number = kLeftOut;
  }
  add_rows(context, inputs_of(pick_all(data.training.views, drawn.places)),
           data.training.targets[task]->pick(drawn.places).window(), drawn, members, sample);
}

/// A transform that shortens a tail makes the head answer nearer the median. This shifts each output until its mean in
/// the file's units is that of the targets.
void restore_means(const Layer& head, std::span<const Transform> steps, const Sample& sample, std::span<float> bias) {
  constexpr size_t kHalvings = 12;
  if (!has_way_back(steps)) return;
  const Input target = sample.target.window();
  Matrix truth(target.values.dense());
  restore_units(steps, truth.window());
  Matrix scores(truth.rows(), truth.columns());
  for (size_t halving = 1; halving <= kHalvings; ++halving) {
    head.find_input(sample.embedding.window(), scores.window());
    restore_units(steps, scores.window());
    std::vector<double> lacking(bias.size());
    for (size_t r = 0; r < truth.rows(); ++r) {
      for (size_t c = 0; c < bias.size(); ++c)
        lacking[c] += std::isnan(target.values.dense()(r, c)) ? 0 : target.weight(r) * (truth(r, c) - scores(r, c));
    }
    for (size_t c = 0; c < bias.size(); ++c) {
      if (lacking[c] != 0) bias[c] += std::ldexp(lacking[c] > 0 ? 1.0F : -1.0F, -static_cast<int>(halving));
    }
  }
}

void calibrate_head(const Context& context, size_t task, const Sample& sample) {
  TrainedModel& model = context.model;
  const Layer head = model.head(task);
  context.collective.on_root("calibrating the probabilities", [&] {
    if (!model.settings.tasks[task].has_logits())
      return restore_means(head, model.schema.tasks[task].transforms, sample,
                           model.parameters.at(head.id(), Role::kBias).flat());
    SingleProcess alone;
    const bool has_sigmoids = model.settings.tasks[task].outcome() != Outcome::kClass;
    calibrate(head, has_sigmoids, sample.embedding.window(), sample.target.window(), alone)
        .apply(model.parameters, head.id());
  });
  for (const Role role : {Role::kWeight, Role::kBias})
    context.collective.broadcast_values(model.parameters.at(head.id(), role).flat());
}

Matrix probabilities_of(const TrainedModel& model, size_t task, ConstWindow embedding) {
  Predictor predictor(model, task);
  Matrix probabilities(0, model.schema.tasks[task].width());
  for (size_t first = 0; first < embedding.rows; first += kEmbeddingBlock)
    probabilities.append_rows(
        predictor.predict(embedding.slice_rows(first, std::min(kEmbeddingBlock, embedding.rows - first))).scores);
  return probabilities;
}

/// A hit of a rare label does more for macro F1, so it is worth a lower chance.
std::vector<float> factors_by_frequency(const ShardRows& target, Collective& collective) {
  const std::vector<double> shares = column_statistics(target, collective).mean;
  const double largest = std::ranges::max(shares);
  std::vector<float> factors;
  for (const double share : shares) factors.push_back(share > 0 ? static_cast<float>(std::sqrt(share / largest)) : 1);
  return factors;
}

void choose_threshold(const Context& context, size_t t, Sample& sample) {
  const TaskSettings& task = context.settings().tasks[t];
  bool is_enough = sample.embedding.rows() >= kFewestThresholdRows;
  context.collective.broadcast(is_enough);
  if (!is_enough) add_training_rows(context, t, false, sample);
  const bool is_balanced = task.threshold == ThresholdRule::kBalanced;
  Threshold& threshold = context.model.thresholds[task.name] = context.model.unfitted_threshold(t);
  if (is_balanced)
    threshold.label_factors = factors_by_frequency(*context.data.training.targets[t], context.collective);
  context.collective.on_root("fitting a threshold", [&] {
    threshold = fit_threshold(probabilities_of(context.model, t, sample.embedding.window()).window(),
                              sample.target.values.window(), is_balanced ? kCellWeight : 0, threshold);
  });
  context.collective.broadcast(threshold.factor);
  context.collective.broadcast(threshold.exponent);
}

}  // namespace

void fit_decisions(const Context& context) {
  const TrainedModel& model = context.model;
  for (size_t t = 0; t < model.settings.tasks.size(); ++t) {
    const TaskSettings& task = model.settings.tasks[t];
    const bool is_calibrated = task.calibrate && model.settings.finetune.epochs > 0;
    if (!is_calibrated && task.outcome() != Outcome::kLabelSet) continue;
    Sample sample{Matrix(0, model.dimensions()), {RowStore(model.schema.tasks[t].width(), false), {}}};
    add_validation_rows(context, t, sample);
    add_training_rows(context, t, true, sample);
    if (is_calibrated) calibrate_head(context, t, sample);
    if (task.outcome() == Outcome::kLabelSet) choose_threshold(context, t, sample);
  }
}

}  // namespace manywing
