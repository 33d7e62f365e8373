#include "inference/evaluator.h"

#include "data/field_reader.h"

namespace manywing {
namespace {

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

Evaluation evaluate_rows(const TrainedModel& model, const Split& rows, const std::optional<Split>& training) {
  Evaluation result;
  result.rows = rows.rows();
  const bool has_relevance = rows.has(model.settings.evaluate.relevance);
  Vectors embedding;
  result.tasks = measure_tasks(model, rows, training, has_relevance ? &embedding : nullptr);
  if (has_relevance) result.retrieval = Searcher(model.settings, rows, std::nullopt).among_themselves(embedding);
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
  Vectors vectors;
  result.tasks = measure_tasks(model, selection.rows, selection.training, has_relevance ? &vectors : nullptr);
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
