#include "advice/profile.h"
#include "answers/topics.h"
#include "cli/command.h"
#include "cli/texts.h"
#include "core/console.h"
#include "core/text.h"
#include "report/run.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

std::vector<size_t> choose_views(const TrainedModel& model, const Words& wanted) {
  const Words names = names_in(model.settings.views);
  for (const std::string& view : wanted) model.find_view(view, "--view");
  const std::vector<Encoding>& views = model.schema.views;
  const bool any_named = std::ranges::any_of(views, [](const Encoding& view) { return !view.names.empty(); });
  std::vector<size_t> shown;
  for (size_t v = 0; v < names.size(); ++v) {
    if (wanted.empty() ? !any_named || !views[v].names.empty() : std::ranges::count(wanted, names[v]) > 0)
      shown.push_back(v);
  }
  return shown;
}

std::string describe_end(const std::string& view, char sign, const std::vector<ColumnEffect>& columns) {
  Words items;
  for (const auto& [column, effect] : columns) items.push_back(fmt::format("{} {:.2g}", column, std::abs(effect)));
  return items.empty() ? "" : printable(fmt::format("  {} {}  {}", view, sign, join(items))) + "\n";
}

std::string describe_data(const fs::path& file) {
  const FileProfile profile = profile_data(Dataset::open(file));
  std::vector<Words> table{{"array"}};
  for (const std::string& split : profile.splits) table[0].push_back(split == "all" ? "rows" : split);
  table[0].insert(table[0].end(), {"columns", "stored", "values"});
  for (const ArrayProfile& array : profile.arrays) {
    Words& row = table.emplace_back(1, array.name);
    for (const std::string& split : profile.splits)
      row.push_back(array.rows.contains(split) ? std::to_string(array.rows.at(split)) : "-");
    row.insert(row.end(), {std::to_string(array.columns),
                           array.is_text     ? "text"
                           : array.is_sparse ? "sparse"
                                             : "dense",
                           array.description()});
  }
  return fmt::format("{}: {}{}{}\n\n{}", file.string(), counted(profile.arrays.size(), "array"),
                     profile.splits[0] == "all" ? ", and no splits" : "",
                     profile.is_synthetic ? " of SYNTHETIC data" : "", aligned(table));
}

/// How far it has come, and its results if it has finished.
std::string describe_run(const fs::path& folder) {
  const Run run(folder);
  std::vector<Words> table{{"stage", "epochs", "time", "last loss"}};
  for (const Run::Stage& stage : run.stages) {
    table.push_back({stage.title, std::to_string(stage.lines.size()), format_duration(stage.seconds()),
                     fmt::format("{:.5g}", stage.lines.back().value("loss", 0.0))});
  }
  return fmt::format("{}: {} on {}\n\n{}\n{}", folder.string(),
                     run.is_finished() ? "a finished run" : "an unfinished run", printable(run.settings.data.file),
                     aligned(table), run.is_finished() ? result_table(run.metrics.dump()) + "\n" : "");
}

std::string describe_model(const TrainedModel& model) {
  const Settings& settings = model.settings;
  std::string text = fmt::format("{} with {} {}\n", name_of(settings.model), model.dimensions(),
                                 settings.is_layered() ? "dimensions" : "topics");
  const auto describe = [&](const char* kind, const auto& array, const Encoding& encoding) {
    text += fmt::format("  {} {}: {}{}{}\n", kind, printable(array.name), name_of(array.type),
                        encoding.reads_array ? fmt::format(", {} columns", encoding.width()) : "",
                        array.transform.empty() ? "" : "; " + join(array.transform));
  };
  for (size_t v = 0; v < settings.views.size(); ++v) describe("view", settings.views[v], model.schema.views[v]);
  for (size_t t = 0; t < settings.tasks.size(); ++t) describe("task", settings.tasks[t], model.schema.tasks[t]);
  for (const Operation& step : model.embedder(0)->operations()) {
    if (step.kind != Operation::Kind::kDense || settings.is_topic_model()) continue;
    text += fmt::format("  {}: {} x {}, {}\n", printable(step.weight->path()), step.weight->rows(),
                        step.weight->columns(), name_of(step.activation));
  }
  for (const auto& [view, weight] : model.view_weights())
    text += fmt::format("  weight of the view {}: {:.2g}\n", printable(view), weight);
  for (const auto& [setting, value] : model.chosen)
    text += fmt::format("  chosen on the validation rows: {} = {}\n", setting, value);
  return text;
}

/// Up to `top` columns at each end of each topic, from the `views` that are named, or else from those that say most.
std::string describe_topics(const TrainedModel& model, const Words& views, size_t top) {
  const std::vector<size_t> shown = choose_views(model, views);
  if (top == 0) return "";
  if (model.settings.is_layered()) return "\n`manywing explain` shows which views and columns drive its answers.\n";
  std::vector<std::vector<TopicColumns>> topics;
  for (const size_t view : shown) topics.push_back(strongest_columns(model, view, top));
  std::string text;
  for (size_t k = 0; k < model.dimensions(); ++k) {
    text += fmt::format("\ntopic {}\n", k);
    for (size_t i = 0; i < shown.size(); ++i) {
      const std::string& view = model.settings.views[shown[i]].name;
      text += describe_end(view, '+', topics[i][k].raising) + describe_end(view, '-', topics[i][k].lowering);
    }
  }
  return text;
}

struct InspectArguments {
  std::string path;
  size_t top = 6;
  Words views;
};

int run_inspect(const InspectArguments& given) {
  const bool is_run = fs::is_directory(given.path);
  if (is_run) print(describe_run(given.path));
  if (is_run && !fs::exists(model_path(given.path))) return 0;
  if (!is_run && !is_sealed(given.path)) {
    print(describe_data(given.path));
    return 0;
  }
  const TrainedModel model = load_model(given.path);
  print(describe_model(model) + describe_topics(model, given.views, given.top));
  return 0;
}

}  // namespace

Command inspect_command() {
  const auto given = std::make_shared<InspectArguments>();
  const std::vector<Option> options{
      {"PATH", "PATH", "A data file, a run folder, a model or a checkpoint", &given->path, true},
      {"--top", "N", "Columns to show at each end of a topic; 0 for no topics", &given->top},
      {"--view", "NAME",
       "Show this view's columns; may be repeated. By default, the views that have names, or else all", &given->views}};
  return {"inspect", "Describe a data file, a run, or a model with the strongest columns of any topics.", options,
          [given] { return run_inspect(*given); }};
}

}  // namespace manywing
