#include "inference/evaluator.h"

#include "data/field_reader.h"
#include "inference/linear_baseline.h"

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

  Retrieval search(const Vectors& queries, const std::function<Vectors(const Split&)>& vectors_of) const {
    if (!gallery_) return among_themselves(queries);
    return measure_retrieval({queries, labels_.values.window()},
                             {vectors_of(*gallery_), gallery_labels_.values.window()}, protocol_);
  }

  /// Empty if the labels are no classes.
  std::optional<Clustering> cluster(const Vectors& vectors) const {
    return measure_clustering(vectors, labels_.values.window(), protocol_.max_queries, protocol_.seed);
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

/// `for_gallery` is the model with the gallery's views.
void add_baselines(const TrainedModel& model, const TrainedModel& for_gallery, const Selection& selection,
                   const Searcher& searcher, Evaluation& result) {
  result.baseline = searcher.search(raw_vectors(model, selection.rows),
                                    [&](const Split& rows) { return raw_vectors(for_gallery, rows); });
  const auto linear = LinearBaseline::fit(model, result.is_across_views() ? &for_gallery : nullptr, selection);
  if (!linear) return;
  const Vectors queries = mapped_vectors(linear->queries, model, selection.rows);
  result.linear =
      searcher.search(queries, [&](const Split& rows) { return mapped_vectors(linear->gallery, for_gallery, rows); });
  if (result.clustering) result.clustering->pca = searcher.cluster(queries).value().figures;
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
  if (!has_relevance) return result;
  const Searcher searcher(model.settings, rows, std::nullopt);
  result.retrieval = searcher.among_themselves(embedding);
  result.clustering = searcher.cluster(embedding);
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
  const bool same_vectors = !result.is_across_views();
  const Searcher searcher(model.settings, selection.rows,
                          among_training ? selection.training
                          : same_vectors ? std::nullopt
                                         : std::optional(selection.rows),
                          !among_training);
  if (same_vectors) result.clustering = searcher.cluster(vectors);
  result.retrieval =
      searcher.search(std::exchange(vectors, {}), [&](const Split& rows) { return embedded_vectors(other, rows); });
  add_baselines(model, other, selection, searcher, result);
  return result;
}

Evaluation evaluate_saved(const SavedEmbedding& saved, const Settings& settings, const TrainedModel* model,
                          const Selection& selection) {
  if (settings.evaluate.gallery == Gallery::kTraining && selection.name != "train")
    refuse("Saved vectors are searched among themselves. Use --set evaluate.gallery=test.");
  Evaluation result = start_result(selection);
  const Searcher searcher(settings, selection.rows, std::nullopt);
  const Vectors vectors = saved.vectors_of(selection.rows);
  result.retrieval = searcher.among_themselves(vectors);
  result.clustering = searcher.cluster(vectors);
  if (model != nullptr) add_baselines(*model, *model, selection, searcher, result);
  return result;
}

}  // namespace manywing
