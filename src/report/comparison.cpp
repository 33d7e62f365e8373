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
  /// The mean and the deviation, each empty where there is none.
  std::pair<std::string, std::string> summary(const std::string& key, int digits) const {
    if (!figures.contains(key)) return {};
    const std::vector<double>& values = figures.at(key);
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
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
      for (const char* key : {"retrieval", "baseline", "tasks", "validation"})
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

  void add(Group& group, const std::string& key, const Json& value) {
    if (value.is_object()) {
      for (const auto& [name, inner] : value.items()) add(group, key + "." + name, inner);
    } else if (value.is_number() && key != "validation.rows") {
      if (std::ranges::count(figures, key) == 0) figures.push_back(key);
      group.figures[key].push_back(value);
    }
  }
};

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
  const bool is_unlike = std::ranges::any_of(comparison.differing, [](const std::string& key) {
    return key.starts_with("evaluate.") || key.starts_with("data.");
  });
  const Html warning = is_unlike
                           ? tag("p class='warning'",
                                 "These runs differ in their data or in how they are measured: see the settings below.")
                           : Html();
  return section("Side by side",
                 "Runs that differ only in their seed share a column, which gives their mean and deviation.",
                 warning + table_of(figures) + tag("div class='charts'", curves(comparison))) +
         section("Settings that differ", "", settings.size() > 1 ? table_of(settings) : Html());
}

}  // namespace manywing
