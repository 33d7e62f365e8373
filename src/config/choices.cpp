#include "config/choices.h"

#include "core/errors.h"

namespace manywing {
namespace {

const std::vector<ViewTraits>& view_types() {
  static const std::vector<ViewTraits> table{{"real", Domain::kReal, 0.01, {"standardize"}},
                                             {"count", Domain::kCount, 0.02, {"log1p", "round"}},
                                             {"binary", Domain::kBinary, 0.1, {}},
                                             {"replicated_softmax", Domain::kCount, 0.02, {"log1p", "round"}},
                                             {"categorical", Domain::kCategories, 0.1, {}},
                                             {"ordinal", Domain::kReal, 0.01, {}, "normal_scores"},
                                             {"rank", Domain::kPlaces, 0.01, {}, "rank_scores"},
                                             {"beta", Domain::kShare, 0.01, {}, "log_shares"},
                                             {"interval", Domain::kBounds, 0.01, {}, "bound_scores"},
                                             {"date", Domain::kReal, 0.01, {}},
                                             {"tags", Domain::kBinary, 0.1, {}}};
  return table;
}

const std::vector<TaskTraits>& task_types() {
  static const std::vector<TaskTraits> table{{"regression", Domain::kReal, Outcome::kValues, {"standardize"}},
                                             {"logistic", Domain::kBinary, Outcome::kFlags, {}},
                                             {"poisson", Domain::kCount, Outcome::kCounts, {}},
                                             {"multiclass", Domain::kClass, Outcome::kClass, {}},
                                             {"ranking", Domain::kRanking, Outcome::kRanking, {}},
                                             {"multilabel", Domain::kLabels, Outcome::kLabelSet, {}},
                                             {"max_margin", Domain::kClass, Outcome::kClass, {}},
                                             {"neighbours", Domain::kSide, Outcome::kNone, {}},
                                             {"agreement", Domain::kSide, Outcome::kNone, {}, 2},
                                             {"ordinal", Domain::kClass, Outcome::kClass, {}}};
  return table;
}

}  // namespace

Words names_of(ViewType /*any*/) { return names_in(view_types()); }
Words names_of(TaskType /*any*/) { return names_in(task_types()); }

DateOrder date_order_named(const std::string& name) {
  const Words names = names_of(DateOrder());
  require_one_of("--dates", name, names);
  return static_cast<DateOrder>(std::ranges::find(names, name) - names.begin());
}

Device device_named(const std::string& name, const std::string& flag) {
  require_one_of(flag, name, names_of(Device()));
  return name == name_of(Device::kCuda) ? Device::kCuda : Device::kCpu;
}

const ViewTraits& traits_of(ViewType type) { return view_types().at(static_cast<std::size_t>(type)); }
const TaskTraits& traits_of(TaskType type) { return task_types().at(static_cast<std::size_t>(type)); }

}  // namespace manywing
