#include "training/trainer.h"

#include "data/statistics.h"
#include "training/ordered_gradient.h"
#include "training/team_gradient.h"

namespace manywing {
namespace {

void complete_task(TaskSettings& task, const std::vector<ViewSettings>& views) {
  const TaskType& type = type_of(task);
  const auto view = std::ranges::find(views, task.array, &ViewSettings::array);
  if (view != views.end()) {
    if (!task.mask) task.mask = view->mask;
    const bool reconstructs = type.domain == Domain::kReal || type.domain == type_of(*view).domain;
    if (!task.transform && reconstructs) task.transform = view->transform;
  }
  if (!type.has_head()) {
    task.temperature = task.temperature.value_or(0.3);
    task.target_temperature = task.target_temperature.value_or(0.1);
  } else if (task.temperature || task.target_temperature) {
    refuse("tasks.{} has a temperature, which only the type \"neighbours\" takes. Remove it.", task.name);
  }
  if (!task.mask) task.mask = "";
  if (!task.transform) task.transform.emplace(type.transform.begin(), type.transform.end());
}

}  // namespace

std::unique_ptr<Gradient> Context::gradient(std::vector<Trainable> arrays, Use use) const {
  const bool in_order = settings().reproducible;
  const bool local = settings().parallel.average_every > 1 && use != Use::kFullBatch;
  if (use == Use::kOptimizer && settings().parallel.shared_memory) {
    const auto [common, for_each] = TeamGradient::memory_for(arrays, data.stream.deal().first_lane(1));
    if (std::unique_ptr<Team> team = collective.form_team(common, for_each, in_order)) {
      return std::make_unique<TeamGradient>(std::move(arrays), collective, local, std::move(team), in_order);
    }
  }
  if (in_order) return std::make_unique<OrderedGradient>(std::move(arrays), collective);
  return std::make_unique<AllreducedGradient>(std::move(arrays), collective, local);
}

void Context::start_bias(const std::string& bias, const Input& rows, float (*link)(double)) const {
  std::ranges::transform(column_statistics(rows, collective).mean, model.parameters.at(bias).flat().begin(), link);
}

const Trainer& trainer_of(const Settings& settings) {
  const std::map<const ModelKind*, const Trainer*> table{{&kDbnKind, &kDbnTrainer},
                                                         {&kDwhKind, &kHarmoniumTrainer},
                                                         {&kTwhKind, &kHarmoniumTrainer},
                                                         {&kMmhKind, &kHarmoniumTrainer},
                                                         {&kMmtwhKind, &kHarmoniumTrainer}};
  return *table.at(&kind_of(settings));
}

size_t default_epochs(size_t usual, size_t updates, size_t steps_per_epoch) {
  return std::max(usual, (updates + steps_per_epoch - 1) / steps_per_epoch);
}

void complete_settings(Settings& settings, size_t steps_per_epoch) {
  if (settings.reproducible && settings.parallel.average_every > 1) {
    refuse(
        "With parallel.average_every above 1 the result depends on the ranks, so it cannot go with reproducible = "
        "true. Remove one.");
  }
  trainer_of(settings).complete(settings, steps_per_epoch);
  for (ViewSettings& view : settings.views) {
    const UnitType& type = type_of(view);
    if (!view.mask) view.mask = "";
    if (!view.transform) view.transform.emplace(type.transform.begin(), type.transform.end());
    if (!view.learning_rate) view.learning_rate = type.learning_rate;
  }
  for (TaskSettings& task : settings.tasks) complete_task(task, settings.views);
}

}  // namespace manywing
