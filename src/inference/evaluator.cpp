#include "inference/evaluator.h"

#include "data/field_reader.h"
#include "evaluation/neighbour_labels.h"
#include "inference/predictor.h"

namespace manywing {
namespace {

Vectors raw_vectors(const TrainedModel& model, const Split& split) {
  Vectors raw;
  for_each_block(split, pointers_to(model.schema.views),
                 [&](size_t /*first*/, std::vector<Field>& views) { raw.append(inputs_of(views), split.rows()); });
  return raw;
}

/// The 30-NN baseline of one multilabel task.
class NeighbourBaseline {
 public:
  NeighbourBaseline(const TrainedModel& model, const Encoding& target, const Split& training) {
    const size_t seed = model.settings.data.split_seed;
    const std::vector<float> present = FieldReader(training, target).read_mask(0, training.file_rows());
    std::vector<std::uint32_t> labelled = draw_rows(Key(0), training.rows(), 0);
    std::erase_if(labelled, [&](size_t row) { return !present.empty() && present[training.file_row(row)] == 0; });
    const Split sample = training.select(labelled).select(
        draw_rows(Key(seed).with("neighbours"), labelled.size(), model.settings.evaluate.baseline_rows));
    vectors_ = raw_vectors(model, sample);
    labels_ = read_field(sample, target);
    if (rows() > 0) neighbours_.emplace(vectors_, labels_.values.window(), seed);
    tally_ = make_tally(Outcome::kLabelSet, target.width());
  }

  size_t rows() const { return vectors_.rows(); }
  const Tally& tally() const { return *tally_; }

  void add(std::span<const Input> views, const Input& target, ConstWindow truth) {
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

  void add(ConstWindow embedding, std::span<const Input> views, const Input& target) {
    const auto [scores, prediction] = predictor.predict(embedding);
    const ConstWindow truth = predictor.restore(target.values);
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
  for (size_t t = 0; t < model.schema.tasks.size(); ++t) {
    const Encoding& target = model.schema.tasks[t];
    if (!split.has(target.array) || !model.settings.tasks[t].has_head()) continue;
    const Outcome outcome = model.settings.tasks[t].outcome();
    targets.push_back(&target);
    meters.push_back({model.settings.tasks[t].name, Predictor(model, t), make_tally(outcome, target.width()), nullptr});
    if (outcome != Outcome::kLabelSet || !training || !training->has(target.array)) continue;
    meters.back().baseline = std::make_unique<NeighbourBaseline>(model, target, *training);
    result.neighbour_rows = std::max(result.neighbour_rows, meters.back().baseline->rows());
  }
  Vectors vectors;
  for_each_embedded(model, split, targets, [&](size_t /*first*/, ConstWindow embedding, std::span<const Input> fields) {
    if (!model.settings.evaluate.relevance.empty()) vectors.append(embedding, split.rows());
    const size_t views = model.schema.views.size();
    for (size_t i = 0; i < meters.size(); ++i) meters[i].add(embedding, fields.first(views), fields[views + i]);
  });
  for (size_t i = 0; i < meters.size(); ++i) {
    const TaskMeter& meter = meters[i];
    TaskResult& task = result.tasks.emplace_back(
        TaskResult{meter.name, meter.tally->figures(), {}, targets[i]->column_names(), meter.tally->by_label(), {}});
    if (!meter.baseline) continue;
    task.baseline = meter.baseline->tally().figures();
    task.baseline_labels = meter.baseline->tally().by_label();
  }
  return vectors;
}

/// Searches the rows themselves, or another gallery with the vectors that `vectors_of` gives for them.
class Searcher {
 public:
  Searcher(const Settings& settings, const Split& rows, std::optional<Split> gallery, bool same_rows = false)
      : protocol_(protocol_of(settings)), gallery_(std::move(gallery)) {
    protocol_.same_rows = same_rows;
    const Encoding relevance = relevance_encoding(settings.evaluate.relevance, {rows, gallery_.value_or(rows)});
    labels_ = read_field(rows, relevance);
    if (gallery_) gallery_labels_ = read_field(*gallery_, relevance);
  }

  Retrieval among_themselves(const Vectors& queries) const {
    const Collection own{queries, labels_.values.window()};
    return measure_retrieval(own, own, protocol_);
  }

  Retrieval search(const Vectors& queries, const TrainedModel& model,
                   Vectors (*vectors_of)(const TrainedModel&, const Split&)) const {
    if (!gallery_) return among_themselves(queries);
    return measure_retrieval({queries, labels_.values.window()},
                             {vectors_of(model, *gallery_), gallery_labels_.values.window()}, protocol_);
  }

 private:
  RetrievalProtocol protocol_;
  std::optional<Split> gallery_;
  Field labels_;
  Field gallery_labels_;
};

Words views_in_use(const TrainedModel& model) {
  Words names;
  for (size_t v = 0; v < model.schema.views.size(); ++v) {
    if (!model.schema.views[v].is_withheld) names.push_back(model.settings.views[v].name);
  }
  return names;
}

Evaluation start_result(const Selection& selection) {
  if (selection.rows.rows() == 0) refuse("{} has no rows to evaluate.", selection.rows.where());
  Evaluation result;
  result.split = result.gallery = selection.name;
  result.rows = selection.rows.rows();
  result.synthetic = selection.rows.source().is_synthetic();
  return result;
}

}  // namespace

RetrievalProtocol protocol_of(const Settings& settings) {
  return {settings.evaluate.max_queries, settings.data.split_seed, settings.evaluate.unlabelled == Unlabelled::kSkip};
}

Evaluation evaluate_rows(const TrainedModel& model, const Split& rows) {
  Evaluation result;
  result.rows = rows.rows();
  const Vectors embedding = measure_tasks(model, rows, std::nullopt, result);
  if (rows.has(model.settings.evaluate.relevance))
    result.retrieval = Searcher(model.settings, rows, std::nullopt).among_themselves(embedding);
  return result;
}

Evaluation evaluate_model(const TrainedModel& model, const Selection& selection, const TrainedModel* for_gallery) {
  Evaluation result = start_result(selection);
  const TrainedModel& other = for_gallery == nullptr ? model : *for_gallery;
  if (std::min(views_in_use(model).size(), views_in_use(other).size()) < model.schema.views.size()) {
    result.query_views = views_in_use(model);
    result.gallery_views = views_in_use(other);
  }
  const bool has_relevance = selection.rows.has(model.settings.evaluate.relevance);
  const bool among_training = model.settings.evaluate.gallery == Gallery::kTraining && selection.name != "train";
  if (among_training && !selection.training && has_relevance) {
    refuse("evaluate.gallery is \"train\", but {} has no /train. Use --set evaluate.gallery=test.",
           selection.rows.source().name());
  }
  if (among_training && selection.training) result.gallery = "train";
  Vectors vectors = measure_tasks(model, selection.rows, selection.training, result);
  if (!has_relevance) return result;
  const bool same_vectors = result.query_views == result.gallery_views;
  const Searcher searcher(model.settings, selection.rows,
                          among_training ? selection.training
                          : same_vectors ? std::nullopt
                                         : std::optional(selection.rows),
                          !among_training);
  result.retrieval = searcher.search(std::exchange(vectors, {}), other, embedded_vectors);
  result.baseline = searcher.search(raw_vectors(model, selection.rows), other, raw_vectors);
  return result;
}

Evaluation evaluate_saved(const SavedEmbedding& saved, const Settings& settings, const TrainedModel* model,
                          const Selection& selection) {
  if (settings.evaluate.gallery == Gallery::kTraining && selection.name != "train")
    refuse("Saved vectors are searched among themselves. Use --set evaluate.gallery=test.");
  Evaluation result = start_result(selection);
  const Searcher searcher(settings, selection.rows, std::nullopt);
  result.retrieval = searcher.among_themselves(saved.vectors_of(selection.rows));
  if (model != nullptr) result.baseline = searcher.among_themselves(raw_vectors(*model, selection.rows));
  return result;
}

}  // namespace manywing
