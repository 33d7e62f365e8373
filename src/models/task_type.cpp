#include "models/task_type.h"

#include <array>

#include "core/errors.h"

namespace manywing {

const TaskType& find_task_type(std::string_view name, std::string_view key) {
  const std::array table{&kRegressionTask, &kLogisticTask,   &kPoissonTask,   &kMulticlassTask,
                         &kRankingTask,    &kMultilabelTask, &kMaxMarginTask, &kNeighboursTask};
  return find_named(table, name, key);
}

}  // namespace manywing
