#include "evaluation/evaluator.h"

#include "data/schema/block_reader.h"
#include "evaluation/linear_baseline.h"

namespace manywing {
namespace {

using VectorsOf = ClusterTrial::VectorsOf;

/// Searches the rows themselves, or another gallery with the vectors that `vectors_of` gives for them.
class Searcher {
 public:
  Searcher(const Settings& settings, const Split& rows, std::optional<Split> gallery, const SharedWork& work,
           bool same_rows = false)
      : protocol_(protocol_of(settings)), gallery_(std::move(gallery)), work_(work) {
    protocol_.same_rows = same_rows;
    work.on_helpers("reading the labels", [&] {
      const Encoding relevance = relevance_encoding(settings.evaluate.relevance, {rows, gallery_.value_or(rows)});
      labels_ = read_field(rows, relevance);
      if (gallery_) gallery_labels_ = read_field(*gallery_, relevance);
    });
  }

  /// `name` says whose vectors they are.
  Retrieval search(const std::string& name, const Vectors& queries, const VectorsOf& vectors_of = {},
                   Cosines cosines = Cosines::kExact) const {
    const Collection own{queries, labels_.values.window()};
    const std::string what = "ranking by " + name;
    RetrievalProtocol protocol = protocol_;
    protocol.cosines = cosines;
    if (!gallery_) return measure_retrieval(own, own, protocol, work_, what);
    return measure_retrieval(own, {vectors_of(*gallery_), gallery_labels_.values.window()}, protocol, work_, what);
  }

  Retrieval search_baseline(const std::string& name, const Vectors& queries, const VectorsOf& vectors_of) const {
    return search(name, queries, vectors_of, Cosines::kClose);
  }

  /// Of the rows themselves. Only the helpers have them.
  Rows labels() const { return labels_.values.window(); }

 private:
  RetrievalProtocol protocol_;
  std::optional<Split> gallery_;
  SharedWork work_;
  OwnedInput labels_;
  OwnedInput gallery_labels_;
};

Words views_in_use(const TrainedModel& model) {
  Words names;
  for (size_t v = 0; v < model.schema.views.size(); ++v) {
    if (!model.schema.views[v].is_withheld) names.push_back(model.settings.views[v].name);
  }
  return names;
}

Retrieval search_by_views(const TrainedModel& model, const TrainedModel& for_gallery, const Split& rows,
                          const Searcher& searcher, const SharedWork& work) {
  return searcher.search_baseline("the views themselves", raw_vectors(model, rows, work),
                                  [&](const Split& gallery) { return raw_vectors(for_gallery, gallery, work); });
}

VectorsOf embedding_by(const TrainedModel& model, const SharedWork& work, Side side = Side::kAny) {
  return [&, side](const Split& rows) { return embedded_vectors(model, rows, work, side); };
}

VectorsOf mapping_by(LinearMap map, const TrainedModel& model, const SharedWork& work) {
  return [&, own = std::move(map)](const Split& rows) { return mapped_vectors(own, model, rows, work); };
}

/// Searches by the linear baselines, and adds those that can be clustered to the `rivals`. `for_gallery` is the model
/// with the gallery's views.
void add_linear_baselines(const TrainedModel& model, const TrainedModel& for_gallery, const Selection& selection,
                          const Searcher& searcher, const SharedWork& work, std::vector<VectorsOf>& rivals,
                          Evaluation& result) {
  const bool is_across = result.is_across_views();
  const auto linear = LinearBaseline::fit(model, is_across ? &for_gallery : nullptr, selection, work);
  if (!linear) return;
  rivals.push_back(mapping_by(linear->queries, model, work));
  result.linear = searcher.search_baseline(is_across ? "CCA" : "PCA", rivals.back()(selection.rows),
                                           mapping_by(linear->gallery, for_gallery, work));
  if (is_across) return;
  const BalancedViews& views = linear->queries.views;
  const std::optional<size_t> best = work.collective().from_root(
      "finding the best view", [&] { return find_best_view(views, model, selection.rows, searcher.labels()); });
  if (!best) return;
  rivals.emplace_back([&model, &work, views, view = *best](const Split& rows) {
    return vectors_of_view(views, view, model, rows, work);
  });
  result.best_view_name = model.settings.views[*best].name;
  result.best_view = searcher.search_baseline("the best view", rivals.back()(selection.rows), rivals.back());
}

/// Every helper holds all vectors of the rows that are searched, and of the training rows for the tasks' baselines.
SharedWork with_room_to_evaluate(const TrainedModel& model, const Split& rows, size_t gallery_rows,
                                 const SharedWork& work) {
  const auto limit = static_cast<double>(model.settings.data.memory.bytes);
  double views = 0;
  work.on_all("opening the rows to evaluate", [&] {
    if (limit > 0) require_scratch_folder();
    for (const Encoding& view : model.schema.unwhitened_views()) {
      if (view.is_withheld) continue;
      const FieldReader reader(rows, view, FieldReader::Use::kApplying);
      views += reader.bytes_per_row() * (reader.empty_field().values.is_sparse() ? Similarity::kSparseCopies : 1);
    }
  });
  const double row = std::max(views, static_cast<double>(2 * sizeof(float) * model.dimensions()));
  const size_t known_rows = model.settings.tasks.size() * model.settings.evaluate.baseline_rows;
  const double all = row * static_cast<double>(rows.rows() + gallery_rows + known_rows);
  const double labels = Similarity::kLabelBytes * static_cast<double>(rows.rows() + gallery_rows);
  // A target that is also a view is predicted by a copy of the model.
  double parameters = 0;
  for (const auto& [path, parameter] : model.parameters)
    parameters += sizeof(float) * static_cast<double>(parameter.size());
  return work.with_room_for((limit > 0 ? std::min(all, limit) : all) + labels + parameters +
                            Similarity::working_memory(std::max(rows.rows(), gallery_rows)));
}

Evaluation start_result(const Selection& selection, const SharedWork& work) {
  work.on_all("opening the rows to evaluate", [&] {
    if (selection.rows.rows() == 0) refuse("{} has no rows to evaluate.", selection.rows.where());
  });
  Evaluation result;
  result.split = result.gallery = selection.name;
  result.rows = selection.rows.rows();
  result.synthetic = selection.rows.source().is_synthetic();
  return result;
}

}  // namespace

void require_figures(const Evaluation& result, const Split& rows) {
  if (result.retrieval || !result.tasks.empty() || result.imputation || result.mixing) return;
  refuse(
      "{} has nothing to measure against: no task's targets, and no relevance labels. Name those with --set "
      "evaluate.relevance=ARRAY.",
      rows.where());
}

RetrievalProtocol protocol_of(const Settings& settings) {
  return {settings.evaluate.max_queries, settings.data.split_seed, settings.evaluate.unlabelled == Unlabelled::kSkip};
}

Evaluation evaluate_rows(const TrainedModel& model, const Split& rows, const std::optional<Split>& training,
                         const SharedWork& all_ranks) {
  const SharedWork work = with_room_to_evaluate(model, rows, 0, all_ranks);
  Evaluation result;
  result.rows = rows.rows();
  result.is_out_of_fold = rows.is_out_of_fold;
  const bool has_relevance = rows.has(model.settings.evaluate.relevance);
  Vectors embedding = limited_vectors(model);
  result.tasks = measure_tasks(model, rows, training, has_relevance ? &embedding : nullptr, work);
  if (!has_relevance) return result;
  const Searcher searcher(model.settings, rows, std::nullopt, work);
  result.retrieval = searcher.search("the model", embedding);
  result.clustering = ClusterTrial(model.settings, {"", rows}, work).measure({embedding_by(model, work)});
  return result;
}

Evaluation evaluate_model(const TrainedModel& model, const Selection& selection, const SharedWork& all_ranks,
                          const TrainedModel* for_gallery) {
  Evaluation result = start_result(selection, all_ranks);
  const TrainedModel& other = for_gallery == nullptr ? model : *for_gallery;
  if (std::min(views_in_use(model).size(), views_in_use(other).size()) < model.schema.views.size()) {
    result.query_views = views_in_use(model);
    result.gallery_views = views_in_use(other);
  }
  const bool has_relevance = selection.rows.has(model.settings.evaluate.relevance);
  const bool among_training = model.settings.evaluate.gallery == Gallery::kTraining && selection.name != "train";
  all_ranks.on_all("opening the gallery", [&] {
    if (!among_training || selection.training || !has_relevance) return;
    refuse("evaluate.gallery is \"train\", but {} has no /train. Use --set evaluate.gallery=test.",
           selection.rows.source().name());
  });
  if (among_training && selection.training) result.gallery = "train";
  const std::optional<Split> gallery = among_training             ? selection.training
                                       : result.is_across_views() ? std::optional(selection.rows)
                                                                  : std::nullopt;
  if (model.settings.impute.rows > 0 && result.query_views.empty())
    all_ranks.collective().on_root("scoring the imputer", [&] { result.imputation = score_imputer(model, selection); });
  result.mixing = measure_mixing(model, selection.applied.value_or(selection.rows), all_ranks);
  const SharedWork work = with_room_to_evaluate(model, selection.rows, gallery ? gallery->rows() : 0, all_ranks);
  if (!has_relevance) {
    result.tasks = measure_tasks(model, selection.rows, selection.training, nullptr, work);
    return result;
  }

  // The views are often the largest vectors, so they are gone before the others come.
  const Searcher searcher(model.settings, selection.rows, gallery, work, !among_training);
  result.baseline = search_by_views(model, other, selection.rows, searcher, work);
  Vectors vectors = limited_vectors(model);
  result.tasks = measure_tasks(model, selection.rows, selection.training, &vectors, work);
  const auto [of_queries, of_gallery] = sides_of_search(model, other);
  if (of_queries != Side::kAny) vectors = embedded_vectors(model, selection.rows, work, of_queries);
  result.retrieval = searcher.search("the model", vectors, embedding_by(other, work, of_gallery));
  vectors = Vectors();
  std::vector rivals{embedding_by(model, work)};
  add_linear_baselines(model, other, selection, searcher, work, rivals, result);
  if (!result.is_across_views()) result.clustering = ClusterTrial(model.settings, selection, work).measure(rivals);
  return result;
}

Evaluation evaluate_saved(const SavedEmbedding& saved, const Settings& settings, const TrainedModel* model,
                          const Selection& selection, const SharedWork& all_ranks) {
  Evaluation result = start_result(selection, all_ranks);
  const size_t rows = selection.rows.rows();
  const SharedWork work = (model == nullptr ? all_ranks : with_room_to_evaluate(*model, selection.rows, 0, all_ranks))
                              .with_room_for(static_cast<double>(sizeof(float) * rows * saved.dimensions()) +
                                             Similarity::working_memory(rows));
  Vectors vectors;
  work.on_helpers("reading the vectors", [&] {
    if (settings.evaluate.gallery == Gallery::kTraining && selection.name != "train")
      refuse("Saved vectors are searched among themselves. Use --set evaluate.gallery=test.");
    vectors = saved.vectors_of(selection.rows);
  });
  const Searcher searcher(settings, selection.rows, std::nullopt, work);
  result.retrieval = searcher.search("the vectors", vectors);
  const bool has_just_those = saved.rows() == rows;
  Selection clustered = selection;
  if (has_just_those) clustered.applied.reset();
  const ClusterTrial trial(settings, clustered, work);
  std::vector<VectorsOf> rivals{[&](const Split& sample) {
    Vectors own;
    work.on_helpers("reading the vectors",
                    [&] { own = has_just_those ? saved.read(trial.places()) : saved.vectors_of(sample); });
    return own;
  }};
  if (model != nullptr) {
    result.baseline = search_by_views(*model, *model, selection.rows, searcher, work);
    add_linear_baselines(*model, *model, selection, searcher, work, rivals, result);
  }
  result.clustering = trial.measure(rivals);
  return result;
}

}  // namespace manywing
