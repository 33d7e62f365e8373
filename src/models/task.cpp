#include "models/task.h"

#include <array>

namespace manywing {

std::unique_ptr<Task> make_task(const TaskSetup& setup) {
  constexpr std::array kByType{make_regression, make_logistic, make_poisson,    make_labels,
                               make_ranking,    make_labels,   make_max_margin, make_neighbours};
  return kByType.at(static_cast<size_t>(setup.settings.type))(setup);
}

}  // namespace manywing
