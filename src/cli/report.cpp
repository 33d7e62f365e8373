#include "report/report.h"

#include "cli/command.h"
#include "report/comparison.h"

namespace manywing {
namespace {

class Report final : public Command {
 public:
  std::string name() const override { return "report"; }
  std::string summary() const override { return "Write one HTML page about a run, or about several side by side."; }

  std::vector<Option> options() override {
    return {{"RUN", "FOLDER", "Run folders, finished or not", &folders_, true},
            {"--out", "FILE", "By default RUN/report.html for one run, report.html for several, and stdout for --csv",
             &out_},
            {"--data", "FILE.h5", "The data file, if it has moved", &data_},
            {"--csv", "",
             "In place of the page: the settings that differ, and each figure's mean and deviation over seeds", &csv_}};
  }

  int run() override {
    std::vector<Run> runs(folders_.begin(), folders_.end());
    for (Run& one : runs) {
      if (!data_.empty()) one.settings.data.file = data_;
      require_distinct(out_, {one.settings.data.file, one.folder / "model.h5", one.folder / "metrics.json",
                              one.folder / "log.jsonl", one.folder / "config.toml"});
      if (!one.is_finished())
        fmt::print(stderr, "manywing: warning: {} has not finished, so it has no results yet.\n", one.folder.string());
    }
    if (csv_) {
      out_.empty() ? fmt::print("{}", comparison_csv(runs)) : replace_file(out_, comparison_csv(runs));
      return 0;
    }
    const fs::path page = !out_.empty()      ? fs::path(out_)
                          : runs.size() == 1 ? runs[0].folder / "report.html"
                                             : "report.html";
    if (out_.empty() && !is_free_for_report(page))
      refuse("{} is not a manywing report, and would be overwritten. Give --out.", page.string());
    replace_file(page, report_page(runs));
    fmt::print(stderr, "Wrote {}\n", page.string());
    return 0;
  }

 private:
  std::vector<std::string> folders_;
  std::string out_;
  std::string data_;
  bool csv_ = false;
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }

}  // namespace manywing
