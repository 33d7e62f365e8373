#include <nlohmann/json.hpp>

#include "core/text.h"
#include "evaluation/evaluator.h"

namespace manywing {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

Json object_of(const Figures& figures) { return Json::object_t(figures.begin(), figures.end()); }

Json object_of(const std::optional<Retrieval>& retrieval) {
  return object_of(retrieval ? retrieval->figures() : Figures());
}

Json object_of(const std::vector<TaskResult>& tasks) {
  Json object = Json::object();
  for (const TaskResult& task : tasks) {
    object[task.name] = object_of(task.figures);
    if (!task.baseline.empty()) object[task.name]["baseline"] = object_of(task.baseline);
    if (!task.constant.empty()) object[task.name][task.constant_name] = object_of(task.constant);
  }
  return object;
}

/// How the tasks were measured, where there is anything to say.
void add_protocols(const std::vector<TaskResult>& tasks, Json& json) {
  for (const TaskResult& task : tasks) {
    if (task.neighbours > 0) json["task_protocols"][task.name]["neighbours"] = task.neighbours;
    if (!task.transforms.empty()) json["task_protocols"][task.name]["transformed_by"] = task.transforms;
    if (!task.leaking_views.empty())
      json["task_protocols"][task.name][task.are_hidden ? "hidden_views" : "leaking_views"] = task.leaking_views;
  }
}

void add_intervals(const std::vector<TaskResult>& tasks, Json& json) {
  for (const TaskResult& task : tasks) {
    for (const auto& [name, ends] : task.intervals) json["intervals"][task.name][name] = ends;
  }
}

void add_clustering(const std::optional<Clustering>& clustering, Json& json) {
  if (!clustering) return;
  json["clustering"] = object_of(clustering->figures);
  if (!clustering->pca.empty()) json["clustering"]["pca"] = object_of(clustering->pca);
  if (!clustering->best_view.empty()) json["clustering"]["best_view"] = object_of(clustering->best_view);
  json["clustering_protocol"] = {
      {"clusters", clustering->clusters}, {"rows", clustering->rows}, {"labelled_rows", clustering->labelled_rows}};
}

Json object_of(const std::vector<FillScores>& parts) {
  Json object = Json::object();
  for (const FillScores& part : parts) {
    Json& own = object[part.name] = object_of(part.figures);
    own["cells"] = part.cells;
    own["mean"] = object_of(part.mean);
    if (!part.nearest.empty()) own["baseline"] = object_of(part.nearest);
  }
  return object;
}

void add_imputation(const std::optional<ImputerScores>& scores, Json& json) {
  if (!scores) return;
  json["imputation"] = {
      {"cells", object_of(scores->of_cells.by_view)},
      {"views", object_of(scores->of_views.by_view)},
      {"pooled", {{"cells", object_of(scores->of_cells.pooled)}, {"views", object_of(scores->of_views.pooled)}}}};
  json["imputation_protocol"] = {{"rows", scores->rows},
                                 {"hidden_share", ImputerScores::kHiddenShare},
                                 {"neighbours", ImputerScores::kNeighbours},
                                 {"refitted", scores->is_refitted}};
}

Json labels_of(const TaskResult& task) {
  Json object{{"names", task.label_names}};
  for (const Tally::Label& label : task.labels) object["positives"].push_back(static_cast<size_t>(label.positives));
  for (const Tally::Label& label : task.labels) object["f1"].push_back(label.f1);
  for (const Tally::Label& label : task.baseline_labels) object["baseline"].push_back(label.f1);
  return object;
}

}  // namespace

std::string metrics_json(const std::optional<Evaluation>& test, const std::optional<Evaluation>& validation,
                         const TrainedModel* trained) {
  Json json{{"format_version", kFormatVersion}};
  if (test) {
    const Retrieval counts = test->retrieval.value_or(Retrieval());
    size_t neighbour_rows = 0;
    for (const TaskResult& task : test->tasks) neighbour_rows = std::max(neighbour_rows, task.neighbour_rows);
    json["protocol"] = {{"split", test->split},
                        {"gallery", test->gallery},
                        {"rows", test->rows},
                        {"queries", counts.queries},
                        {"unlabelled_queries", counts.unlabelled_queries},
                        {"neighbour_rows", neighbour_rows},
                        {"synthetic", test->synthetic}};
    if (!test->query_views.empty())
      json["protocol"].update({{"query_views", test->query_views}, {"gallery_views", test->gallery_views}});
    json["retrieval"] = object_of(test->retrieval);
    json["baseline"] = object_of(test->baseline);
    if (test->linear) json[test->is_across_views() ? "cca" : "pca"] = object_of(test->linear);
    if (test->best_view) {
      json["protocol"]["best_view"] = test->best_view_name;
      json["best_view"] = object_of(test->best_view);
    }
    add_clustering(test->clustering, json);
    json["tasks"] = object_of(test->tasks);
    add_intervals(test->tasks, json);
    add_protocols(test->tasks, json);
    add_imputation(test->imputation, json);
    for (const TaskResult& task : test->tasks) {
      if (!task.labels.empty()) json["labels"][task.name] = labels_of(task);
    }
    if (test->retrieval) {
      Json& curve = json["precision_recall"];
      for (size_t level = 1; level <= kRecallLevels; ++level)
        curve["recall"].push_back(static_cast<double>(level) / kRecallLevels);
      curve["retrieval"] = test->retrieval->mean.precision_at_recall;
      if (test->baseline) curve["baseline"] = test->baseline->mean.precision_at_recall;
    }
  }
  const Evaluation rows = validation.value_or(Evaluation());
  if (const std::optional<Mixing>& mixing = test ? test->mixing : rows.mixing) {
    json["batches"] = {{"mixing", mixing->of_model}, {"baseline", {{"mixing", mixing->of_views}}}};
    json["batches_protocol"] = {{"rows", mixing->rows}, {"within_classes", mixing->is_within_classes}};
  }
  if (trained != nullptr) {
    if (trained->settings.has_direct_path()) json["view_weights"] = object_of(trained->view_weights());
    json["validation"] = {{"epoch", trained->epoch},
                          {"rows", rows.rows},
                          {"retrieval", object_of(rows.retrieval)},
                          {"tasks", object_of(rows.tasks)}};
    add_intervals(rows.tasks, json["validation"]);
    if (rows.is_out_of_fold) json["validation"]["out_of_fold"] = true;
    add_clustering(rows.clustering, json["validation"]);
    if (!test || test->tasks.empty()) add_protocols(rows.tasks, json);
    if (!trained->chosen.empty()) json["validation"]["chosen"] = object_of(trained->chosen);
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

constexpr std::string_view kQueryScoresStart = "id,row,mean_precision@100";
const FileKind kQueryScoresFile{"a table of queries' scores",
                                [](const fs::path& path) { return file_starts_with(path, kQueryScoresStart); }};

void write_query_scores(const Retrieval& retrieval, const Split& rows, const fs::path& out) {
  const Words ids = rows.ids();
  std::string text = "id,row";
  for (const auto& [name, value] : retrieval.figures()) text += "," + name;
  for (const auto& [row, scores] : retrieval.each) {
    text += fmt::format("\n{},{}", csv_cell(ids[row]), rows.file_row(row));
    for (const auto& [name, value] : figures_of(scores)) text += fmt::format(",{:.6f}", value);
  }
  replace_file(out, text + "\n");
}

}  // namespace manywing
