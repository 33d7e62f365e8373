#include "data/schema.h"

namespace manywing {

Schema::Schema(const Settings& settings) {
  for (const ViewSettings& view : settings.views) {
    views.push_back(plan_encoding("views." + view.name, view, name_of(view.type), view.domain()));
  }
  for (const TaskSettings& task : settings.tasks) {
    tasks.push_back(plan_encoding("tasks." + task.name, task, name_of(task.type), task.domain()));
  }
}

}  // namespace manywing
