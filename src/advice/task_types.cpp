#include "advice/task_types.h"

#include "advice/role_names.h"
#include "core/text.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;
using Target = Wishes::Target;

/// Whether whole numbers are more likely a quantity than the numbers of classes.
bool is_quantity(const ArrayProfile& array) {
  if (array.is_text) return false;
  const bool numbers_classes =
      array.lowest <= 1 && array.highest - array.lowest + 1 == static_cast<double>(array.distinct);
  const bool hardly_repeats = 5 * array.distinct > array.rows.begin()->second && array.rows.size() == 1;
  const bool is_of_a_table = array.name.ends_with(']') || lower(array.name).starts_with("target");
  return array.distinct > kFewClasses && !numbers_classes && (is_of_a_table || hardly_repeats);
}

std::string guessed_task_type(const ArrayProfile& array) {
  switch (array.kind) {
    case Kind::kReal:
      return "regression";
    case Kind::kCount:
      return "poisson";
    case Kind::kBinary:
      return array.is_one_hot ? "multiclass" : "multilabel";
    case Kind::kClasses:
      if (is_quantity(array)) return "regression";
      return array.columns == 1 ? "multiclass" : "";
    case Kind::kRanking:
      return "ranking";
    case Kind::kTags:
      return "multilabel";
    case Kind::kDates:
      return 2 * array.distinct <= array.rows.begin()->second ? "multiclass" : "";
    default:
      return "";
  }
}

}  // namespace

std::string task_type(const ArrayProfile& array, Target target) {
  std::string guess = guessed_task_type(array);
  if (target == Target::kGuessed || guess.empty()) return guess;
  if (target == Target::kNumbers) return array.is_text ? "" : guess == "poisson" ? guess : "regression";
  if (array.columns == 1) return array.kind == Kind::kTags ? guess : "multiclass";
  return array.kind == Kind::kBinary ? guess : "";
}

bool holds_class_codes(const ArrayProfile& array) {
  return is_named_class(array) && array.distinct > 0 && (array.is_text || array.is_whole);
}

}  // namespace manywing
