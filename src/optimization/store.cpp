#include "optimization/store.h"

namespace manywing {

ParameterStore::ParameterStore(const Layout& layout, size_t state_count, const std::shared_ptr<Team>& team)
    : layout_(&layout) {
  for (size_t run = 0; run <= state_count; ++run)
    runs_.push_back(team->memory().subspan(run * layout.size(), layout.size()));
  for (size_t array = 0; array < layout.arrays().size(); ++array) {
    Parameter& parameter = *layout.arrays()[array].parameter;
    const Window home = layout.window(weights(), array);
    if (team->rank() == 0) copy(parameter.values(), home);
    parameter.memory_ = {team, home.data};
  }
  team->meet(0);
}

ParameterStore::~ParameterStore() {
  for (const Trainable& array : layout_->arrays()) array.parameter->take(Matrix(array.parameter->values()));
}

}  // namespace manywing
