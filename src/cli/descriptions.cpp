#include "cli/descriptions.h"

#include "cli/result_table.h"
#include "core/console.h"
#include "core/text.h"
#include "data/profile.h"
#include "report/run.h"

namespace manywing {

std::string describe_data(const fs::path& file) {
  const FileProfile profile = profile_file(file);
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

}  // namespace manywing
