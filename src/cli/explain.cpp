#include "cli/model_arguments.h"
#include "cli/ranks.h"
#include "cli/texts.h"
#include "core/text.h"
#include "explanation/texts.h"
#include "report/run.h"

namespace manywing {
namespace {

struct ExplainArguments : ModelArguments {
  ExplainRequest request;
  Words ids;
  Words matches;
  Words reference;
  std::optional<size_t> top;
  bool json = false;
};

std::string number(const Json& value) { return fmt::format("{:.4g}", value.get<double>()); }

std::string share(const Json& value) { return fmt::format("{:.1f}%", 100 * value.get<double>()); }

/// A view's only column needs no second name.
std::string name_of_column(const Json& column) {
  const std::string view = column["view"];
  const std::string name = column["name"];
  return lower(name) == lower(view) ? name : fmt::format("{} ({})", name, view);
}

std::string importances_table(const Json& json, const char* kind_of_groups) {
  std::vector<Words> views{{"view", "importance"}};
  for (const Json& view : json["views"]) views.push_back({view["name"], share(view["importance"])});
  std::vector<Words> columns{{"column", "view", "importance"}};
  for (const Json& one : json["columns"]) columns.push_back({one["name"], one["view"], share(one["importance"])});
  std::string text = aligned(views) + "\n" + aligned(columns);
  if (!json.contains("groups")) return text;
  std::vector<Words> groups{{kind_of_groups, "rows", "strongest columns, with + for high values and - for low ones"}};
  for (const Json& group : json["groups"]) {
    Words names;
    for (const Json& one : group["columns"])
      names.push_back((one["level"] == "high"  ? "+"
                       : one["level"] == "low" ? "-"
                                               : "") +
                      one["name"].get<std::string>());
    groups.push_back({group["name"], group["rows"].dump(), join(names)});
  }
  return text + "\n" + aligned(groups);
}

std::string attributions_table(const Json& json) {
  Words parts;
  for (const Json& row : json["results"]) {
    std::vector<Words> table;
    for (const Json& one : row["columns"])
      table.push_back({fmt::format("  {:+.4g}", one["attribution"].get<double>()), name_of_column(one)});
    parts.push_back(
        printable(fmt::format("{}: {} is {}, and {} for the mean row", row["id"].get<std::string>(),
                              row["output"].get<std::string>(), number(row["value"]), number(row["baseline"]))) +
        "\n" + aligned(table));
  }
  return join(parts, "\n");
}

std::string explain_rows(const ExplainArguments& given, const TrainedModel& model, const Attributor& attributor,
                         const Split& rows, size_t top) {
  Groups chosen = SearchRows(model, rows).find(given.ids);
  std::ranges::sort(chosen);
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  // Clusters are those of all the rows.
  Outputs outputs = outputs_for(model, rows, given.request);
  for (size_t i = 0; i < chosen.size(); ++i) outputs.rows[i] = outputs.rows[chosen[i]];
  const Split own = rows.select(chosen);
  const Matrix attributions = attributions_of(attributor, own, outputs);
  const std::string json = attributions_json(model, attributor, outputs, own.ids(), attributions, top);
  return given.json ? json : attributions_table(Json::parse(json));
}

std::string explain_matches(const ExplainArguments& given, const TrainedModel& model, const Attributor& attributor,
                            const Split& rows) {
  if (given.ids.size() != 1) refuse("--match needs one --id, which is the query.");
  const SearchRows all(model, rows);
  const Split query = rows.select(all.find(given.ids));
  Words heading = names_in(model.settings.views);
  const size_t views = heading.size();
  heading.insert(heading.begin(), {"match", "cosine", "mean row"});
  std::vector<Words> table{heading};
  Json json{{"format_version", 1}, {"query", given.ids.front()}};
  for (const std::string& id : given.matches) {
    const Matrix shares = shares_of_cosines(model, attributor, query, rows.select(all.find({id})));
    Json result{{"id", id}, {"cosine", shares(0, views + 1)}, {"baseline", shares(0, views)}};
    Words& line = table.emplace_back(Words{id, number(result["cosine"]), number(result["baseline"])});
    for (size_t v = 0; v < views; ++v)
      line.push_back(number(result["views"][model.settings.views[v].name] = shares(0, v)));
    json["matches"].push_back(result);
  }
  return given.json ? json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n" : aligned(table);
}

/// The model's training rows, unless the user names others or they are gone.
Split reference_for(const ExplainArguments& given, const TrainedModel& model, const Split& rows) {
  if (!given.reference.empty())
    return given.select(model, given.open(given.reference, model, Purpose::kApply), "").rows;
  return own_training_rows(model.settings, model.schema).value_or(rows);
}

int run_explain(ExplainArguments& given, const SharedWork& work) {
  constexpr size_t kShownColumns = 10;
  const size_t top = given.top.value_or(given.json ? 0 : kShownColumns);
  const bool is_for_all = given.ids.empty() && given.matches.empty();
  given.gives_warnings = work.is_root();
  std::optional<TrainedModel> model;
  std::optional<Split> rows;
  std::optional<Attributor> attributor;
  Outputs outputs;
  work.on_all("opening the model and the data", [&] {
    model = given.load();
    model->use_views(given.views, "--views");
    rows = given.select(*model, given.open(given.data, *model, Purpose::kApply), given.split).rows;
    const Split reference = reference_for(given, *model, *rows);
    require_reference(reference);
    attributor.emplace(*model, reference);
    if (is_for_all) outputs = outputs_for(*model, *rows, given.request);
    if (is_for_all || !work.is_root()) return;
    print(given.matches.empty() ? explain_rows(given, *model, *attributor, *rows, top)
                                : explain_matches(given, *model, *attributor, *rows));
  });
  if (!is_for_all) return 0;
  const bool by_cluster = given.request.by == "cluster" || !model->settings.has_heads();
  const Importances importances =
      measure_importances(*attributor, *rows, outputs, by_cluster || given.request.by == "class", work);
  if (!work.is_root()) return 0;
  const std::string json = importances_json(*model, *attributor, outputs, importances, top);
  print(given.json ? json : importances_table(Json::parse(json), by_cluster ? "cluster" : "class"));
  return 0;
}

}  // namespace

Command explain_command() {
  const auto given = std::make_shared<ExplainArguments>();
  const std::vector<Option> options = given->for_rows(
      {{"--by", "class|cluster", "Also the strongest columns of each predicted class, or of each cluster",
        &given->request.by},
       {"--task", "NAME", "The task to explain, if the model has several", &given->request.task},
       {"--output", "NAME", "One class, label or number of the task, in place of each row's own",
        &given->request.output},
       {"--clusters", "K", "As for cluster", &given->request.clusters.clusters},
       {"--resolution", "R", "As for cluster", &given->request.clusters.resolution},
       {"--id", "ID", "Explain this row alone; may be repeated", &given->ids},
       {"--match", "ID", "Give each view's share of this row's cosine with that of --id; may be repeated",
        &given->matches},
       {"--reference", "FILE", "Rows are explained against the mean of these. By default, the training rows",
        &given->reference, false, true},
       {"--top", "N", "How many columns to list, or 0 for all. By default 10, and all for --json", &given->top},
       {"--json", "", "Print JSON in place of tables", &given->json}});
  return {"explain", "Show which views and columns drive a task's answers, the clusters or a search.", options,
          [given] { return run_shared([&](const SharedWork& work) { return run_explain(*given, work); }); }};
}

}  // namespace manywing
