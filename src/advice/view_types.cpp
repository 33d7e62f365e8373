#include "advice/view_types.h"

#include "core/limits.h"

namespace manywing {

std::string view_type(const ArrayProfile& array) {
  switch (array.kind) {
    case ArrayProfile::Kind::kReal:
    case ArrayProfile::Kind::kRanking:
      return "real";
    case ArrayProfile::Kind::kCount:
    case ArrayProfile::Kind::kFreeText:
      return "count";
    case ArrayProfile::Kind::kBinary:
      return "binary";
    case ArrayProfile::Kind::kClasses:
      return array.is_text || array.distinct <= 20 ? "categorical" : "real";
    case ArrayProfile::Kind::kDates:
      return "date";
    case ArrayProfile::Kind::kTags:
      return "tags";
    default:
      return "";
  }
}

bool holds_answers_on_a_scale(const ArrayProfile& array, const std::map<size_t, std::string>& excluded) {
  constexpr size_t kFewestQuestions = 4;
  constexpr double kMostSteps = 10;
  if (array.kind != ArrayProfile::Kind::kReal) return false;
  std::map<std::pair<double, double>, size_t> scales;
  size_t most = 0;
  for (size_t c = 0; c < array.columns; ++c) {
    if (excluded.contains(c)) continue;
    if (!array.whole_ranges.contains(c)) return false;
    const auto [lowest, highest] = array.whole_ranges.at(c);
    if (highest - lowest >= limits::kLevels) return false;
    const bool starts_as_usual = lowest == 0 || lowest == 1 || lowest == -highest;
    if (starts_as_usual && highest - lowest >= 2 && highest - lowest <= kMostSteps)
      most = std::max(most, ++scales[{lowest, highest}]);
  }
  return most >= kFewestQuestions && 3 * most >= 2 * (array.columns - excluded.size());
}

}  // namespace manywing
