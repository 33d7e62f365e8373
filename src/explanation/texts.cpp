#include "explanation/texts.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace manywing {
namespace {

using Json = nlohmann::ordered_json;

/// Without the digits that float32 lacks.
double shortened(float value) { return std::stod(fmt::format("{:.6g}", std::abs(value) < 1e-30F ? 0 : value)); }

/// Calls `more(column, entry)` for each column, unless it is one of a view that no row lacks.
Json list_columns(const TrainedModel& model, const Attributor& attributor, std::span<const float> importances,
                  size_t top, const std::function<void(size_t, Json&)>& more) {
  Json list = Json::array();
  for (const size_t c : Importances::ranked(importances, top)) {
    const ExplainedColumn& column = attributor.columns()[c];
    if ((column.is_absence && importances[c] == 0) || model.schema.views[column.view].is_withheld) continue;
    list.push_back({{"view", model.settings.views[column.view].name},
                    {"name", column.name},
                    {"importance", shortened(importances[c])}});
    if (more) more(c, list.back());
  }
  return list;
}

std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace

std::string importances_json(const TrainedModel& model, const Attributor& attributor, const Outputs& outputs,
                             const Importances& importances, size_t top) {
  Json json{{"format_version", 1}, {"rows", outputs.rows.size()}, {"views", Json::array()}};
  for (const size_t v : Importances::ranked(importances.of_views, 0))
    json["views"].push_back(
        {{"name", model.settings.views[v].name}, {"importance", shortened(importances.of_views[v])}});
  json["columns"] = list_columns(model, attributor, importances.of_columns, top, {});
  for (size_t g = 0; g < importances.group_sizes.size(); ++g) {
    if (importances.group_sizes[g] == 0) continue;
    const auto add_level = [&](size_t c, Json& entry) {
      const float difference = importances.differences(g, c);
      entry["level"] = difference == 0 ? "" : difference > 0 ? "high" : "low";
    };
    json["groups"].push_back(
        {{"name", outputs.names[g]},
         {"rows", static_cast<size_t>(importances.group_sizes[g])},
         {"columns", list_columns(model, attributor, importances.attributions.row(g), top, add_level)}});
  }
  return text_of(json);
}

std::string attributions_json(const TrainedModel& model, const Attributor& attributor, const Outputs& outputs,
                              const Words& ids, const Matrix& attributions, size_t top) {
  Json json{{"format_version", 1}, {"results", Json::array()}};
  for (size_t r = 0; r < ids.size(); ++r) {
    std::vector<float> magnitudes;
    for (const float value : attributions.row(r)) magnitudes.push_back(std::abs(value));
    const auto add_sign = [&](size_t c, Json& entry) { entry["attribution"] = shortened(attributions(r, c)); };
    json["results"].push_back({{"id", ids[r]},
                               {"output", outputs.names[outputs.rows[r].output]},
                               {"value", outputs.rows[r].value},
                               {"baseline", outputs.rows[r].baseline},
                               {"columns", list_columns(model, attributor, magnitudes, top, add_sign)}});
  }
  return text_of(json);
}

}  // namespace manywing
