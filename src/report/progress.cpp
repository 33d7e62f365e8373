// The sections that come from the log.
#include "core/console.h"
#include "report/sections.h"

namespace manywing {
namespace {

using Pointer = Json::json_pointer;

Html loss_chart(const Run::Stage& stage, std::optional<double> kept) {
  const Json& first = stage.lines.front().at("losses");
  const bool is_finetuning = stage.title.starts_with("finetune");
  // Views' errors differ a hundredfold, so on one axis most would look flat.
  const bool is_relative = !is_finetuning && first.size() > 1;
  std::vector<Series> series;
  if (is_finetuning) {
    series = {{"training", by_epoch(stage, Pointer("/loss")), colour(0)},
              {"validation", by_epoch(stage, Pointer("/validation/loss")), colour(1)}};
  }
  for (const auto& [name, start] : first.items()) {
    if (is_finetuning || !start.is_number()) continue;
    Series& one = series.emplace_back(Series{name, by_epoch(stage, Pointer("/losses") / name), colour(series.size())});
    for (auto& point : one.points) point.second /= is_relative && start > 0 ? start.get<double>() : 1;
  }
  return line_chart({stage.title + (is_finetuning ? ": task loss"
                                    : is_relative ? ": error, against epoch 1"
                                                  : ": reconstruction error"),
                     "epoch", false, kept},
                    series);
}

}  // namespace

std::vector<std::pair<double, double>> by_epoch(const Run::Stage& stage, const Pointer& pointer) {
  std::vector<std::pair<double, double>> points;
  for (const Json& line : stage.lines) {
    if (line.contains(pointer) && line.at(pointer).is_number()) points.emplace_back(line.at("epoch"), line.at(pointer));
  }
  return points;
}

Html learning_section(const Run& run) {
  Html charts;
  for (const Run::Stage& stage : run.stages) {
    std::optional<double> kept;
    if (run.is_finished() && stage.title == "finetune") kept = run.metrics.at("validation").value("epoch", 0.0);
    if (kept == 0 || kept > stage.lines.size()) kept.reset();
    charts += loss_chart(stage, kept);
    charts += line_chart({stage.title + ": on the validation rows", "epoch", false, kept},
                         {{"mean_precision@100", by_epoch(stage, Pointer("/validation/mean_precision@100")), colour(2)},
                          {"accuracy", by_epoch(stage, Pointer("/validation/accuracy")), colour(4)}});
  }
  return section("Learning curves",
                 "Losses are means over the rows. Training losses include dropout. Validation rows are searched among "
                 "themselves, so their precision is not that of the test rows.",
                 charts.empty() ? Html() : tag("div class='charts'", charts));
}

Html time_section(const Run& run) {
  const Words parts{"compute", "communication", "waiting", "validation", "io"};
  std::vector<std::vector<double>> seconds;
  double longest = 1e-9;
  for (const Run::Stage& stage : run.stages) {
    std::vector<double>& own = seconds.emplace_back(parts.size() + 1);
    for (const Json& line : stage.lines) {
      const Json time = line.value("time", Json{{"compute", line.at("seconds")}});
      for (size_t p = 0; p < parts.size(); ++p) {
        own[p] += time.value(parts[p], 0.0);
        own.back() += time.value(parts[p], 0.0);
      }
    }
    longest = std::max(longest, own.back());
  }
  std::vector<std::vector<Html>> rows{{"stage", "epochs", "rows/s", "time", ""}};
  for (size_t s = 0; s < run.stages.size(); ++s) {
    const Run::Stage& stage = run.stages[s];
    Html bars;
    for (size_t p = 0; p < parts.size(); ++p) bars += bar(seconds[s][p] / longest, colour(p));
    const double rate = stage.lines[0].value("rows", 0.0) * static_cast<double>(stage.lines.size()) / stage.seconds();
    rows.push_back({stage.title, std::to_string(stage.lines.size()), fmt::format("{:.0f}", rate),
                    format_duration(seconds[s].back()), tag("div class='track long'", bars)});
  }
  Html legend;
  for (size_t p = 0; p < parts.size(); ++p) legend += legend_entry(parts[p] == "io" ? "I/O" : parts[p], colour(p));
  return section("Where the time went", "As rank 0 saw it. I/O is loading the data and writing checkpoints.",
                 run.stages.empty() ? Html() : table_of(rows) + tag("p", legend));
}

}  // namespace manywing
