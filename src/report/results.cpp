// The sections that come from metrics.json.
#include <numeric>
#include <span>

#include "core/text.h"
#include "report/sections.h"

namespace manywing {
namespace {

Html figure_table(const FigureTable& table) {
  const auto& [title, figures, baselines, intervals] = table;
  if (figures.empty()) return {};
  std::vector<std::vector<Html>> rows{{"", "model"}};
  if (!intervals.empty()) rows[0].emplace_back("95% interval");
  for (const auto& baseline : baselines) rows[0].emplace_back(baseline.first);
  if (!baselines.empty()) rows[0].insert(rows[0].end(), {"change", ""});
  for (const auto& [name, value] : figures.items()) {
    if (!value.is_number()) continue;
    const double own = value;
    std::vector<Html>& row = rows.emplace_back(std::vector<Html>{name, tag("strong", fmt::format("{:.3f}", own))});
    if (!intervals.empty()) row.emplace_back(table.interval_of(name, 3));
    if (baselines.empty() || !table.rival().contains(name)) continue;
    for (const auto& baseline : baselines) row.emplace_back(fmt::format("{:.3f}", baseline.second.value(name, 0.0)));
    const double other = table.rival().at(name);
    const std::string figure = split_at(name, ' ').back();
    const bool is_error = figure == "rmse" || figure == "mae" || figure == "deviance" || figure == "log_loss" ||
                          figure == "calibration_error";
    const std::optional<double> change = change_in_percent(own, other);
    row.insert(
        row.end(),
        {change ? tag((is_error ? own <= other : own >= other) ? "span class='good'" : "span class='bad'",
                      fmt::format("{:+.0f}%", *change))
                : Html(),
         is_error ? Html()
                  : tag("div class='track'", bar(own, colour(0))) + tag("div class='track'", bar(other, kGrey))});
  }
  return tag("figure class='fit'", tag("figcaption", title) + table_of(rows));
}

Html label_figure(const std::string& task, const Json& labels) {
  constexpr size_t kMostShown = 40;
  const std::vector<double> positives = labels.at("positives");
  std::vector<size_t> order(positives.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t label) { return positives[label]; });
  const std::span commonest = std::span(order).first(std::min(order.size(), kMostShown));
  Html cells;
  for (const size_t label : commonest) {
    const double f1 = labels.at("f1").at(label);
    Html bars = tag("div class='track'", bar(f1, colour(0)));
    if (labels.contains("baseline")) bars += tag("div class='track'", bar(labels.at("baseline").at(label), kGrey));
    cells += tag("div class='label'", tag("span", labels.at("names").at(label).get<std::string>() + Html(" ") +
                                                      tag("small", fmt::format("{}", positives[label]))) +
                                          tag("div", bars) + tag("span", fmt::format("{:.2f}", f1)));
  }
  const std::string title = commonest.size() < order.size()
                                ? fmt::format("{}: the {} commonest of {} labels", task, commonest.size(), order.size())
                                : task;
  return tag("figure", tag("figcaption", title) + tag("div class='labels'", cells) +
                           (labels.contains("baseline")
                                ? legend_entry("model", colour(0)) + legend_entry("nearest neighbours", kGrey)
                                : Html()));
}

std::string protocol_of(const Run& run) {
  if (!has_test_results(run.metrics))
    return run.results().value("rows", 0) == 0
               ? "The data has no labels to measure by."
               : fmt::format("On {} validation rows; the data has no labelled test rows.",
                             run.results().value("rows", 0));
  const Json& protocol = run.metrics.at("protocol");
  std::string text = fmt::format("On {} test rows.", protocol.value("rows", 0));
  if (run.metrics.at("retrieval").empty()) return text;
  return text +
         fmt::format(
             " {} of them search the {} rows by cosine, and a row is relevant if it shares a label in \"{}\". "
             "The baseline searches with the transformed views themselves, and PCA with their principal components.",
             protocol.value("queries", 0), protocol.at("gallery") == protocol.at("split") ? "other" : "training",
             run.settings.evaluate.relevance);
}

}  // namespace

std::vector<std::pair<double, double>> precision_by_recall(const Run& run, const std::string& which) {
  std::vector<std::pair<double, double>> points;
  if (!run.metrics.contains("precision_recall") || !run.metrics.at("precision_recall").contains(which)) return points;
  const Json& curves = run.metrics.at("precision_recall");
  for (size_t i = 0; i < curves.at("recall").size(); ++i)
    points.emplace_back(curves.at("recall").at(i), curves.at(which).at(i));
  return points;
}

Html headline(const Run& run) {
  constexpr size_t kMostTiles = 5;
  if (!run.is_finished()) return {};
  const Json& results = run.results();
  std::vector<FigureTable> tables = task_tables(run.metrics, results);
  tables.insert(tables.end(),
                {retrieval_table("Retrieval", results), clustering_table(results), mixing_table(run.metrics)});
  std::erase_if(tables, [](const FigureTable& table) { return table.figures.empty(); });
  Html tiles;
  for (const FigureTable& table : std::span(tables).first(std::min(tables.size(), kMostTiles))) {
    const Words telling{"r2", "ndcg@10"};
    const auto found =
        std::ranges::find_if(telling, [&](const std::string& name) { return table.figures.contains(name); });
    const std::string name = found == telling.end() ? table.figures.begin().key() : *found;
    if (!table.figures.at(name).is_number()) continue;
    Words others;
    for (const auto& [baseline, figures] : table.baselines)
      others.push_back(fmt::format("{} {:.3f}", baseline, figures.value(name, 0.0)));
    tiles += tag("div class='tile'", tag("span", table.title.substr(0, table.title.find_first_of(":;")) + ": " + name) +
                                         tag("strong", fmt::format("{:.3f}", table.figures.at(name).get<double>())) +
                                         tag("small", join(others)));
  }
  return tiles.empty() ? Html() : tag("div class='tiles'", tiles);
}

Html result_sections(const Run& run) {
  if (!run.is_finished()) return {};
  const Json& results = run.results();
  Html figures = figure_table(retrieval_table("Retrieval", results));
  figures += line_chart({"Precision against recall", "recall", true},
                        {{"model", precision_by_recall(run, "retrieval"), colour(0)},
                         {"baseline", precision_by_recall(run, "baseline"), kGrey, Series::Style::kDashes}});
  figures += figure_table(clustering_table(results));
  figures += figure_table(mixing_table(run.metrics));
  for (const FigureTable& table : task_tables(run.metrics, results)) figures += figure_table(table);
  constexpr size_t kMostViews = 8;
  for (const FigureTable& table : imputation_tables(run.metrics, kMostViews)) figures += figure_table(table);
  Html labels;
  const Json by_task = run.metrics.value("labels", Json::object());
  for (const auto& [name, task] : by_task.items()) labels += label_figure(name, task);
  return section("Results", protocol_of(run), figures.empty() ? Html() : tag("div class='charts'", figures)) +
         section("F1 of each label", "The small number counts the test rows that have the label.", labels);
}

}  // namespace manywing
