#include "inference/evaluator.h"

#include "data/field_reader.h"
#include "evaluation/neighbour_labels.h"
#include "evaluation/tally.h"
#include "inference/predictor.h"

namespace manywing {
namespace {

Vectors raw_vectors(const TrainedModel& model, const Split& split) {
  Vectors raw;
  for_each_block(split, pointers_to(model.views),
                 [&](size_t /*first*/, std::vector<Field>& views) { raw.append(inputs_of(views), split.rows()); });
  return raw;
}

/// The 30-NN baseline of one multilabel task.
class NeighbourBaseline {
 public:
  NeighbourBaseline(const TrainedModel& model, const Encoding& target, const Split& training) {
    const size_t seed = model.settings.data.split_seed;
    const std::vector<float> present = FieldReader(training, target).read_mask(0, training.rows());
    std::vector<std::uint32_t> labelled = draw_rows(Key(0), training.rows(), 0);
    std::erase_if(labelled, [&](size_t row) { return !present.empty() && present[row] == 0; });
    const Split sample = training.select(labelled).select(
        draw_rows(Key(seed).with("neighbours"), labelled.size(), model.settings.evaluate.baseline_rows));
    vectors_ = raw_vectors(model, sample);
    labels_ = read_field(sample, target);
    if (rows() > 0) neighbours_.emplace(vectors_, labels_.values.view(), seed);
    tally_ = make_tally(Outcome::kLabelSet, target.width());
  }

  size_t rows() const { return vectors_.rows(); }
  Figures figures() const { return tally_->figures(); }

  void add(std::span<const Input> views, const Input& target, ConstView truth) {
    if (!neighbours_) return;
    Vectors queries;
    queries.append(views);
    const Matrix frequencies = neighbours_->frequencies(queries);
    std::vector<float> prediction(truth.columns);
    for (size_t r = 0; r < truth.rows; ++r) {
      decide(Outcome::kLabelSet, frequencies.row(r), neighbours_->threshold(), prediction);
      if (target.has(r)) tally_->add(frequencies.row(r), prediction, truth.row(r));
    }
  }

 private:
  Vectors vectors_;
  Field labels_;
  std::optional<NeighbourLabels> neighbours_;
  std::unique_ptr<Tally> tally_;
};

struct TaskMeter {
  std::string name;
  Predictor predictor;
  std::unique_ptr<Tally> tally;
  std::unique_ptr<NeighbourBaseline> baseline;

  void add(ConstView embedding, std::span<const Input> views, const Input& target) {
    const auto [scores, prediction] = predictor.predict(embedding);
    const ConstView truth = predictor.restore(target.values);
    for (size_t r = 0; r < truth.rows; ++r) {
      if (target.has(r)) tally->add(scores.row(r), prediction.row(r), truth.row(r));
    }
    if (baseline) baseline->add(views, target, truth);
  }
};

/// Measures the tasks and returns the embedding. `training` gives the rows for 30-NN.
Vectors measure_tasks(const TrainedModel& model, const Split& split, const std::optional<Split>& training,
                      Evaluation& result) {
  std::vector<TaskMeter> meters;
  std::vector<const Encoding*> targets;
  for (size_t t = 0; t < model.tasks.size(); ++t) {
    const Encoding& target = model.tasks[t];
    if (!split.has(target.array)) continue;
    const Outcome outcome = type_of(model.settings.tasks[t]).outcome;
    targets.push_back(&target);
    meters.push_back({model.settings.tasks[t].name, Predictor(model, t), make_tally(outcome, target.width()), nullptr});
    if (outcome != Outcome::kLabelSet || !training || !training->has(target.array)) continue;
    meters.back().baseline = std::make_unique<NeighbourBaseline>(model, target, *training);
    result.neighbour_rows = std::max(result.neighbour_rows, meters.back().baseline->rows());
  }
  Vectors vectors;
  for_each_embedded(model, split, targets, [&](size_t /*first*/, ConstView embedding, std::span<const Input> fields) {
    if (!model.settings.evaluate.relevance.empty()) vectors.append(embedding, split.rows());
    const size_t views = model.views.size();
    for (size_t i = 0; i < meters.size(); ++i) meters[i].add(embedding, fields.first(views), fields[views + i]);
  });
  for (const TaskMeter& meter : meters) {
    result.tasks.push_back(
        {meter.name, meter.tally->figures(), meter.baseline ? meter.baseline->figures() : Figures()});
  }
  return vectors;
}

Vectors embedded_vectors(const TrainedModel& model, const Split& split) {
  Vectors vectors;
  for_each_embedded(model, split, {},
                    [&](size_t /*first*/, ConstView block, auto /*fields*/) { vectors.append(block, split.rows()); });
  return vectors;
}

/// Searches `gallery`, or the split itself, with whichever vectors `vectors_of` gives for a split.
Retrieval search(const TrainedModel& model, const Split& split, const Vectors& queries,
                 const std::optional<Split>& gallery, Vectors (*vectors_of)(const TrainedModel&, const Split&)) {
  const Encoding relevance = relevance_encoding(model.settings.evaluate.relevance, {split, gallery.value_or(split)});
  const Field labels = read_field(split, relevance);
  const Collection own{queries, labels.values.view()};
  if (!gallery) return measure_retrieval(own, own, protocol_of(model.settings));
  return measure_retrieval(own, {vectors_of(model, *gallery), read_field(*gallery, relevance).values.view()},
                           protocol_of(model.settings));
}

Evaluation evaluate(const TrainedModel& model, const Split& split, const std::optional<Split>& training,
                    const std::optional<Split>& gallery) {
  Evaluation result;
  result.split = split.name();
  result.gallery = gallery.value_or(split).name();
  result.rows = split.rows();
  const Vectors embedding = measure_tasks(model, split, training, result);
  if (split.has(model.settings.evaluate.relevance))
    result.retrieval = search(model, split, embedding, gallery, embedded_vectors);
  return result;
}

}  // namespace

RetrievalProtocol protocol_of(const Settings& settings) {
  return {settings.evaluate.max_queries, settings.data.split_seed, settings.evaluate.unlabelled == "skip"};
}

Evaluation evaluate_rows(const TrainedModel& model, const Split& rows) {
  return evaluate(model, rows, std::nullopt, std::nullopt);
}

Evaluation evaluate_split(const TrainedModel& model, const DataFile& file, const std::string& split) {
  const Split rows = file.split(split);
  if (rows.rows() == 0) refuse("{} has no rows to evaluate.", rows.group().where());
  const bool is_training = rows.name() == "train";
  std::optional<Split> training;
  if (!is_training && file.has("train")) training = file.split("train");
  const bool among_training = model.settings.evaluate.gallery == "train" && !is_training;
  if (among_training && !training && rows.has(model.settings.evaluate.relevance)) {
    refuse("evaluate.gallery is \"train\", but {} has no /train. Use --set evaluate.gallery=test.",
           rows.group().file());
  }
  const std::optional<Split> gallery = among_training ? training : std::nullopt;
  Evaluation result = evaluate(model, rows, training, gallery);
  result.synthetic = file.is_synthetic();
  if (result.retrieval) result.baseline = search(model, rows, raw_vectors(model, rows), gallery, raw_vectors);
  return result;
}

}  // namespace manywing
