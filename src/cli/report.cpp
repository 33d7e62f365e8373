#include "report/report.h"
#include "cli/command.h"
#include "core/text.h"

namespace manywing {
namespace {

struct ReportArguments {
  Words folders;
  std::string out;
  std::string data;
  std::string map;
  bool csv = false;
  bool force = false;
};

int run_report(const ReportArguments& given) {
  std::vector<Run> runs(given.folders.begin(), given.folders.end());
  for (Run& one : runs) {
    if (!given.data.empty()) one.settings.data.file = given.data;
    require_distinct(given.map.empty() ? given.out : given.map,
                     {one.settings.data.file, one.folder / "model.h5", one.folder / "metrics.json",
                      one.folder / "log.jsonl", one.folder / "config.toml"});
    if (!one.is_finished())
      tell(fmt::format("manywing: warning: {} has not finished, so it has no results yet.", one.folder.string()));
  }
  if (!given.map.empty()) {
    if (runs.size() > 1 || given.csv || !given.out.empty()) refuse("--map takes one run, and neither --csv nor --out.");
    require_replaceable(given.map, kMapFile, given.force);
    replace_file(given.map, map_csv(runs.front()));
    tell("Wrote " + given.map);
    return 0;
  }
  if (const std::string best = best_by_validation(runs); !best.empty()) tell(printable(best));
  if (given.csv) {
    require_replaceable(given.out, kComparisonFile, given.force);
    given.out.empty() ? print(comparison_csv(runs)) : replace_file(given.out, comparison_csv(runs));
    return 0;
  }
  const fs::path usual = runs.size() == 1 ? runs[0].folder / "report.html" : "report.html";
  const fs::path page = given.out.empty() ? usual : fs::path(given.out);
  if (given.out.empty() && !given.force && !kReportFile.may_replace(page))
    refuse("{} is not a manywing report, and would be overwritten. Give --out.", page.string());
  require_replaceable(page, kReportFile, given.force);
  replace_file(page, report_page(runs));
  tell("Wrote " + page.string());
  return 0;
}

}  // namespace

Command report_command() {
  const auto given = std::make_shared<ReportArguments>();
  const std::vector<Option> options{
      {"RUN", "FOLDER", "Run folders, finished or not", &given->folders, true},
      {"--out", "FILE", "By default RUN/report.html for one run, report.html for several, and stdout for --csv",
       &given->out},
      {"--data", "FILE.h5", "The data file, if it has moved", &given->data},
      {"--csv", "", "In place of the page: the settings that differ, and each figure's mean and deviation over seeds",
       &given->csv},
      {"--map", "FILE.csv", "In place of the page: the coordinates of its map, with each row's groups", &given->map},
      force_option(given->force)};
  return {"report", "Write one HTML page about a run, or about several side by side.", options,
          [given] { return run_report(*given); }};
}

}  // namespace manywing
