#include "answers/outputs.h"
#include "cli/model_arguments.h"
#include "cli/ranks.h"
#include "cli/texts.h"
#include "config/write.h"
#include "evaluation/evaluator.h"

namespace manywing {
namespace {

struct EvaluateArguments : ModelArguments {
  Words overrides;
  std::string relevance;
  std::string embedding;
  std::string per_query;
  bool json = false;
  bool force = false;
};

/// What is to be measured.
struct Job {
  std::optional<TrainedModel> model;
  Settings settings;
  Selection selection;
  std::optional<TrainedModel> for_gallery{};  ///< the model with other views
  std::optional<SavedEmbedding> saved{};
};

Job open_job(EvaluateArguments& given) {
  if (given.model.empty() && (given.embedding.empty() || given.data.empty()))
    refuse("Give a MODEL before --data, or else --embedding FILE with --data FILE.h5.");
  if (!given.embedding.empty() && given.views.size() + given.gallery_views.size() > 0)
    refuse("Saved vectors have the views that they were made with.");
  std::optional<TrainedModel> model = given.load_if_given();

  // Settings need a view, although saved vectors have no use for one.
  const Settings stored = model ? model->settings : resolve(read_draft({"views.none.type = 'real'", {}, {}}), {});
  Words overrides = given.overrides;
  if (!given.relevance.empty()) overrides.push_back(text_override("evaluate.relevance", given.relevance));
  const Settings settings = with_evaluation_overrides(stored, overrides);
  const std::string& relevance = settings.evaluate.relevance;
  if (relevance.empty() && !(given.embedding.empty() && given.per_query.empty()))
    refuse("Name the labels to measure retrieval by, with --relevance ARRAY.");
  if (model) {
    model->settings = settings;
    Words either = given.views;
    either.insert(either.end(), given.gallery_views.begin(), given.gallery_views.end());
    model->use_views(given.views.empty() || given.gallery_views.empty() ? Words() : either,
                     "--query-views or --gallery-views");
  }

  const Dataset data = model ? given.open(given.data, *model, Purpose::kMeasure) : given.open_for(relevance);
  if (model) model->use_views(given.views, "--query-views");
  given.require_not_read(given.per_query, settings, data);
  require_distinct(given.per_query, {given.embedding});
  require_replaceable(given.per_query, kQueryScoresFile, given.force);
  const Selection selection = model ? given.select(*model, data, given.split, Purpose::kMeasure)
                                    : select_stored(data.anchored_at(relevance), given.split, Purpose::kMeasure);
  if (!relevance.empty() && (relevance != stored.evaluate.relevance || !given.per_query.empty()))
    selection.rows.open(relevance);

  Job job{std::move(model), settings, selection};
  if (!given.embedding.empty()) job.saved.emplace(given.embedding);
  if (given.gallery_views != given.views)
    job.for_gallery.emplace(*job.model).use_views(given.gallery_views, "--gallery-views");
  return job;
}

Evaluation measure(const Job& job, const SharedWork& work) {
  if (job.saved)
    return evaluate_saved(*job.saved, job.settings, job.model ? &*job.model : nullptr, job.selection, work);
  return evaluate_model(*job.model, job.selection, work, job.for_gallery ? &*job.for_gallery : nullptr);
}

void write_result(const EvaluateArguments& given, const Evaluation& result, const Split& rows) {
  require_figures(result, rows);
  if (!given.per_query.empty()) write_query_scores(result.retrieval.value(), rows, given.per_query);
  print(given.json ? metrics_json(result) : result_table(metrics_json(result)));
}

int run_evaluate(EvaluateArguments& given, const SharedWork& work) {
  given.gives_warnings = work.is_root();
  given.place_on_host = work.collective().place_on_host();
  std::optional<Job> job;
  work.on_all("opening the model and the data", [&] { job = open_job(given); });
  const Evaluation result = measure(*job, work);
  work.collective().on_root("writing the result", [&] { write_result(given, result, job->selection.rows); });
  return 0;
}

}  // namespace

Command evaluate_command() {
  const auto given = std::make_shared<EvaluateArguments>();
  const std::vector<Option> options = given->for_searching(
      {{"--json", "", "Print JSON in place of a table", &given->json},
       {"--set", "KEY=VALUE", "Change an [evaluate] setting, such as evaluate.gallery=train", &given->overrides},
       {"--relevance", "ARRAY", "Rows that share a label here should find each other; as evaluate.relevance",
        &given->relevance},
       {"--embedding", "FILE",
        "Measure these vectors of the split's rows: an HDF5 file with /embedding, FILE.h5:PATH, or a .npy",
        &given->embedding},
       {"--per-query", "OUT.csv", "Also write each query's retrieval scores", &given->per_query},
       force_option(given->force)});
  return {"evaluate", "Measure a model's retrieval and predictions beside the baselines, or anyone's vectors.", options,
          [given] { return run_shared([&](const SharedWork& work) { return run_evaluate(*given, work); }); }};
}

}  // namespace manywing
