#include <numeric>

#include "config/write.h"
#include "core/text.h"
#include "report/report.h"
#include "report/sections.h"

namespace manywing {
namespace {

struct Group {
  std::map<std::string, std::string> settings;
  std::vector<const Run*> runs;
  std::map<std::string, std::vector<double>> figures;

  std::string setting(const std::string& key) const { return settings.contains(key) ? settings.at(key) : ""; }
  std::string names() const {
    Words all;
    for (const Run* run : runs) all.push_back(run->folder.string());
    return join(all, " ");
  }
  double mean(const std::string& key) const {
    const std::vector<double>& values = figures.at(key);
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  }
  /// The mean and the deviation, each empty where there is none.
  std::pair<std::string, std::string> summary(const std::string& key, int digits) const {
    if (!figures.contains(key)) return {};
    const std::vector<double>& values = figures.at(key);
    const auto count = static_cast<double>(values.size());
    const double mean = this->mean(key);
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return {fmt::format("{:.{}f}", mean, digits),
            count > 1 ? fmt::format("{:.{}f}", std::sqrt(squares / (count - 1)), digits) : ""};
  }
};

struct Comparison {
  std::vector<Group> groups;
  std::set<std::string> differing;
  Words figures;  ///< in the order of metrics.json

  explicit Comparison(std::span<const Run> runs) {
    for (const Run& run : runs) {
      auto settings = dotted_values(run.settings);
      std::erase_if(settings,
                    [](const auto& entry) { return entry.first == "seed" || entry.first.starts_with("checkpoint."); });
      for (auto& [key, value] : settings) {
        if (value.starts_with('"') && value.find('\\') == std::string::npos) value = value.substr(1, value.size() - 2);
      }
      auto group = std::ranges::find(groups, settings, &Group::settings);
      if (group == groups.end()) group = groups.insert(groups.end(), {settings, {}, {}});
      group->runs.push_back(&run);
      if (!run.is_finished()) continue;
      for (const char* key : {"retrieval", "baseline", "pca", "best_view", "clustering", "tasks", "validation"})
        add(*group, key, run.metrics.value(key, Json()));
      double seconds = 0;
      for (const Run::Stage& stage : run.stages) seconds += stage.seconds();
      add(*group, "seconds", seconds);
    }
    for (const Group& group : groups) {
      for (const auto& entry : group.settings) {
        if (std::ranges::any_of(groups, [&](const Group& other) { return other.setting(entry.first) != entry.second; }))
          differing.insert(entry.first);
      }
    }
  }

  bool is_unlike() const {
    return std::ranges::any_of(
        differing, [](const std::string& key) { return key.starts_with("evaluate.") || key.starts_with("data."); });
  }

  /// Whether the runs differ in the target that a task's figure is measured against.
  bool has_unlike_targets(const std::string& figure) const {
    constexpr std::string_view kPrefix = "validation.";
    const std::string table = figure.substr(kPrefix.size(), figure.rfind('.') + 1 - kPrefix.size());
    return std::ranges::any_of(Words{"array", "transform", "mask", "missing", "exclude", "words"},
                               [&](const std::string& name) { return differing.contains(table + name); });
  }

  void add(Group& group, const std::string& key, const Json& value) {
    if (value.is_object()) {
      for (const auto& [name, inner] : value.items()) add(group, key + "." + name, inner);
    } else if (value.is_number() && key != "validation.rows" && !key.starts_with("validation.clustering_protocol")) {
      if (std::ranges::count(figures, key) == 0) figures.push_back(key);
      group.figures[key].push_back(value);
    }
  }
};

/// The validation figure that all finished runs have, and that is best when it is highest. That of a task comes first,
/// unless a run has kept its epoch by retrieval.
std::optional<std::string> deciding_figure(const std::vector<const Group*>& finished) {
  const Settings& settings = finished.front()->runs.front()->settings;
  const bool by_retrieval = std::ranges::any_of(
      finished, [](const Group* group) { return group->runs.front()->settings.selects_by_retrieval(); });
  Words candidates;
  for (const TaskSettings& task : settings.tasks) {
    // A task that reconstructs a view is only a means to an embedding.
    if (std::ranges::count(settings.views, task.array, &ViewSettings::array) > 0) continue;
    const std::string prefix = "validation.tasks." + task.name + ".";
    if (task.outcome() == Outcome::kClass) candidates.push_back(prefix + "accuracy");
    for (const char* name : {"macro_f1", "kendall_tau", "r2"}) candidates.push_back(prefix + name);
  }
  candidates.insert(by_retrieval ? candidates.begin() : candidates.end(), "validation.retrieval.mean_precision@100");
  for (const std::string& key : candidates) {
    if (std::ranges::all_of(finished, [&](const Group* group) { return group->figures.contains(key); })) return key;
  }
  return std::nullopt;
}

std::string verdict_of(const Comparison& comparison) {
  std::vector<const Group*> finished;
  for (const Group& group : comparison.groups) {
    if (!group.figures.empty()) finished.push_back(&group);
  }
  if (finished.size() < 2) return "";
  const std::optional<std::string> key = deciding_figure(finished);
  if (comparison.is_unlike() || (key && comparison.has_unlike_targets(*key)))
    return "No run is named the best, because they differ in their data or in how they are measured.";
  if (!key) return "No run is named the best, because they have no validation figure in common.";
  std::ranges::stable_sort(finished, std::greater(), [&](const Group* group) { return group->mean(*key); });
  return fmt::format("Best by {}: {}, with {:.4f}. Next is {}, with {:.4f}.", *key, finished[0]->names(),
                     finished[0]->mean(*key), finished[1]->names(), finished[1]->mean(*key));
}

Html curves(const Comparison& comparison) {
  std::vector<Series> precision;
  std::vector<Series> retrieval;
  std::vector<Series> loss;
  for (size_t g = 0; g < comparison.groups.size(); ++g) {
    for (const Run* run : comparison.groups[g].runs) {
      const std::string name = run == comparison.groups[g].runs[0] ? run->folder.string() : "";
      precision.push_back({name, precision_by_recall(*run, "retrieval"), colour(g)});
      if (run->stages.empty()) continue;
      retrieval.push_back(
          {name, by_epoch(run->stages.back(), Json::json_pointer("/validation/mean_precision@100")), colour(g)});
      loss.push_back({name, by_epoch(run->stages.back(), Json::json_pointer("/validation/loss")), colour(g)});
    }
  }
  return line_chart({"Precision on the test rows", "recall", true}, precision) +
         line_chart({"Last stage: validation precision", "epoch"}, retrieval) +
         line_chart({"Last stage: validation loss", "epoch"}, loss);
}

}  // namespace

const FileKind kComparisonFile{"a comparison of runs",
                               [](const fs::path& path) { return file_starts_with(path, "runs,seeds"); }};

std::string best_by_validation(std::span<const Run> runs) { return verdict_of(Comparison(runs)); }

std::string comparison_csv(std::span<const Run> runs) {
  const Comparison comparison(runs);
  std::string text = "runs,seeds";
  for (const std::string& key : comparison.differing) text += "," + csv_cell(key);
  for (const std::string& key : comparison.figures)
    text += "," + csv_cell(key + " mean") + "," + csv_cell(key + " deviation");
  for (const Group& group : comparison.groups) {
    text += fmt::format("\n{},{}", csv_cell(group.names()), std::ranges::count_if(group.runs, &Run::is_finished));
    for (const std::string& key : comparison.differing) text += "," + csv_cell(group.setting(key));
    for (const std::string& key : comparison.figures) {
      const auto [mean, deviation] = group.summary(key, 6);
      text += fmt::format(",{},{}", mean, deviation);
    }
  }
  return text + "\n";
}

Html comparison_sections(std::span<const Run> runs) {
  const Comparison comparison(runs);
  std::vector<std::vector<Html>> figures{{""}};
  for (size_t g = 0; g < comparison.groups.size(); ++g)
    figures[0].push_back(legend_entry(comparison.groups[g].names(), colour(g)));
  std::vector<std::vector<Html>> settings = figures;
  for (const std::string& key : comparison.differing) {
    std::vector<Html>& row = settings.emplace_back(1, key);
    for (const Group& group : comparison.groups) row.emplace_back(group.setting(key));
  }
  for (const std::string& key : comparison.figures) {
    if (key.starts_with("validation.tasks") || key.find(".baseline.") != std::string::npos) continue;
    std::vector<Html>& row = figures.emplace_back(1, key);
    for (const Group& group : comparison.groups) {
      const auto [mean, deviation] = group.summary(key, key == "seconds" || key == "validation.epoch" ? 1 : 3);
      row.push_back(mean + tag("small", deviation.empty() ? "" : " \u00b1 " + deviation));
    }
  }
  const Html warning = comparison.is_unlike()
                           ? tag("p class='warning'",
                                 "These runs differ in their data or in how they are measured: see the settings below.")
                           : Html();
  const std::string verdict = verdict_of(comparison);
  return section("Side by side",
                 "Runs that differ only in their seed share a column, which gives their mean and deviation.",
                 warning + (verdict.empty() ? Html() : tag("p", tag("strong", verdict))) + table_of(figures) +
                     tag("div class='charts'", curves(comparison))) +
         section("Settings that differ", "", settings.size() > 1 ? table_of(settings) : Html());
}

}  // namespace manywing
