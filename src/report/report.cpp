#include "report/report.h"

#include "answers/passes.h"
#include "config/write.h"
#include "core/text.h"
#include "report/sections.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

constexpr std::string_view kMark = "<!DOCTYPE html>\n<!-- manywing report, format_version ";

constexpr const char* kHead = R"(1 -->
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<style>
body{font:15px/1.45 system-ui,sans-serif;color:#1d2530;background:#fff;max-width:1160px;margin:0 auto;padding:24px}
h1{font-size:28px;margin:0;overflow-wrap:anywhere}h2{font-size:20px;margin:36px 0 2px;padding-top:16px;border-top:1px solid #e2e5ea}
.note,small{color:#5d6773}.note{margin:0 0 14px;max-width:1000px}.good{color:#1d7a3c}.bad{color:#c02f2f}
.warning{background:#fff4dc;border-left:4px solid #e8830c;padding:8px 12px}
.charts{display:flex;flex-wrap:wrap;gap:22px 28px;margin-top:14px}.charts figure{width:364px;max-width:100%}.charts .fit{width:auto}
figure{margin:0 0 10px}figcaption{font-weight:600;margin-bottom:4px}.charts .fit{min-width:0}
svg{width:100%;display:block;overflow:visible}svg text{font-size:11px;fill:#5d6773}.grid{stroke:#e8ebef}.mark{stroke:#5d6773;stroke-dasharray:2 3}
.curve{fill:none;stroke-linejoin:round;stroke-linecap:round}
.key{font-size:13px;margin-right:10px;display:inline-block}.key i{display:inline-block;width:10px;height:10px;border-radius:5px;margin-right:5px}
.scroll{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}
td,th{padding:5px 12px;text-align:right;border-bottom:1px solid #e8ebef}th{color:#5d6773;font-weight:500}
td:first-child,th:first-child{text-align:left;padding-left:0}.left{text-align:left}
.track{width:120px;height:7px;margin:2px 0;display:flex;background:#f1f3f6}.long{width:520px;height:16px;background:none}
.labels{columns:330px;column-gap:40px;margin-bottom:8px}.label{display:grid;grid-template-columns:1fr 80px 66px;gap:10px;align-items:center;break-inside:avoid;overflow-wrap:anywhere}
.label .track{width:80px}.label>:last-child{white-space:nowrap}
.cards{display:grid;grid-template-columns:repeat(9,minmax(96px,1fr));gap:8px;margin-bottom:10px}
.card{display:flex;flex-direction:column;gap:2px;padding:7px;border-radius:6px;font-size:13px;background:#f4f5f8;overflow-wrap:anywhere}
.card img{width:100%;border-radius:3px;image-rendering:pixelated}.foot{margin-top:auto}
.query{background:#e3edfb;outline:2px solid #2563b8;outline-offset:-2px}.hit{background:#e4f5e9}.miss{background:#fdeaea}
.chip{background:#eef1f5;border-radius:4px;padding:1px 6px;display:inline-block;margin:1px 0}
.low{background:#fbeee6}.group{display:grid;grid-template-columns:minmax(70px,150px) 1fr;gap:10px;padding:5px 0;border-bottom:1px solid #e8ebef;overflow-wrap:anywhere}
.tiles{display:flex;flex-wrap:wrap;gap:12px}.tile{flex:1 1 150px;max-width:300px;display:flex;flex-direction:column;background:#f4f5f8;border-radius:8px;padding:10px 14px;overflow-wrap:anywhere}.tile strong{font-size:30px;line-height:1.2}
.map{display:flex;flex-wrap:wrap;gap:6px;max-width:920px;position:relative}.map input{position:absolute;opacity:0}
.map label{padding:4px 12px;border-radius:15px;background:#eef1f5;cursor:pointer}.map :checked+label{background:#2563b8;color:#fff}.map :focus-visible+label{outline:2px solid #1d2530}
.map figure{display:none;order:1;width:100%}.map :checked+label+figure{display:block}.plane{position:relative}.dots{fill:none;stroke-linecap:round;stroke-opacity:.8}
.name{position:absolute;transform:translate(-50%,-50%);font-size:12px;line-height:1.25;font-weight:600;background:#ffffffc8;border-radius:3px;padding:0 3px;max-width:24ch;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}
.confusion{font-size:12px}.confusion td,.confusion th{padding:3px 5px;min-width:16px;text-align:center;border:1px solid #f1f3f6}.confusion td:first-child{text-align:right;white-space:nowrap;border:0}
.confusion th{vertical-align:bottom;border:0}.confusion th span{writing-mode:vertical-rl;transform:rotate(180deg);white-space:nowrap}
@media(max-width:600px){body{padding:14px}.name{font-size:10px}.wide{display:none}.group{grid-template-columns:1fr;gap:0}}
summary{cursor:pointer;font-size:18px;font-weight:600;margin-top:24px}pre{columns:260px;font-size:13px;white-space:pre-wrap;overflow-wrap:anywhere}
</style>
)";

Html introduction(const Run& run) {
  Words views;
  Words tasks;
  for (const ViewSettings& view : run.settings.views)
    views.push_back(fmt::format("{} ({})", view.name, name_of(view.type)));
  for (const TaskSettings& task : run.settings.tasks)
    tasks.push_back(fmt::format("{} ({})", task.name, name_of(task.type)));
  const fs::path file = run.settings.data.file;
  const std::string data = file.empty() ? "data in memory" : file.filename().string();
  Html html = tag("p class='note'",
                  fmt::format("A {} on {}, seed {}. Views: {}.{}", name_of(run.settings.model), data, run.settings.seed,
                              join(views), tasks.empty() ? "" : " Tasks: " + join(tasks) + "."));
  if (!run.is_finished())
    return html + tag("p class='warning'", "This run has not finished. The page shows its newest checkpoint.");
  const bool is_synthetic = run.metrics.value(Json::json_pointer("/protocol/synthetic"), false);
  return html + (is_synthetic
                     ? tag("p class='warning'", "The data is synthetic: these figures say nothing about real objects.")
                     : Html());
}

TrainingSplits splits_of(const Run& run, const TrainedModel& model) {
  const Dataset data = run.data ? *run.data : Dataset::open(run.settings.data.file);
  return {data.anchored_at(model.schema.first_view().array), model.settings, model.schema.row_uses};
}

HeldOutRows held_out_rows_of(const TrainedModel& model, const TrainingSplits& splits) {
  constexpr size_t kMostRows = 10'000;
  std::optional<Selection> all = splits.test();
  if (!all) all = validation_of(splits, model.settings, model.schema);
  if (!all) all = {"training", splits.whole};
  const Split rows = all->rows.select(draw_rows(Key(0).with("report"), all->rows.rows(), kMostRows));
  return {rows.is_out_of_fold ? "out-of-fold" : all->name, rows, embedding_of(model, rows)};
}

/// The sections that need the model: those that come before the results, and those after them.
std::pair<Html, Html> model_sections(const Run& run, size_t run_number) {
  if (run.model.empty()) return {};
  const TrainedModel model = load_model(run.model);
  try {
    const TrainingSplits splits = splits_of(run, model);
    const RowMap map(model, splits);
    const HeldOutRows held_out = held_out_rows_of(model, splits);
    return {map_section(map, run_number) + driver_section(model, map) + topic_section(model) +
                answer_section(model, held_out),
            query_section(model, held_out)};
  } catch (const InputError& error) {
    const std::string warning = fmt::format(
        "The map and the examples need the data. {} If it has moved, give --data to the report command.", error.what());
    return {tag("p class='warning'", warning) + topic_section(model), {}};
  }
}

Html all_about(const Run& run, size_t run_number) {
  Html settings;
  for (const std::string& line : split_at(to_toml(run.settings), '\n')) settings += line + Html::raw("\n");
  const auto [what_was_learnt, examples] = model_sections(run, run_number);
  return introduction(run) + headline(run) + what_was_learnt + result_sections(run) + examples + learning_section(run) +
         time_section(run) + tag("details", tag("summary", "All settings") + tag("pre", settings));
}

}  // namespace

std::string report_page(std::span<const Run> runs) {
  const std::string title = runs.size() == 1 ? runs[0].name() : counted(runs.size(), "run");
  Html body = tag("h1", title) + (runs.size() == 1 ? all_about(runs[0], 0) : comparison_sections(runs));
  for (size_t i = 0; i < runs.size() && runs.size() > 1; ++i)
    body += tag("details", tag("summary", runs[i].folder.string()) + all_about(runs[i], i));
  return fmt::format("{}{}{}</head>\n{}</html>\n", kMark, kHead, tag("title", title + " - manywing").markup(),
                     tag("body", body).markup());
}

std::string map_csv(const Run& run) {
  if (run.model.empty()) refuse("{} has no model or checkpoint yet.", run.folder.string());
  const TrainedModel model = load_model(run.model);
  return RowMap(model, splits_of(run, model)).csv();
}

const FileKind kReportFile{"a report", [](const fs::path& path) { return file_starts_with(path, kMark); }};

void write_report(const fs::path& folder, const Dataset& data, const fs::path& page) {
  Run run(folder);
  run.data = data;
  replace_if_changed(page, report_page({&run, 1}));
}

}  // namespace manywing
