#include "training/trainer.h"

#include "data/statistics.h"
#include "training/ordered_gradient.h"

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
  if (!task.mask) task.mask = "";
  if (!task.transform) task.transform.emplace(type.transform.begin(), type.transform.end());
}

}  // namespace

std::unique_ptr<Gradient> Context::gradient(std::vector<Trainable> arrays) const {
  if (settings().reproducible) return std::make_unique<OrderedGradient>(std::move(arrays), collective);
  return std::make_unique<AllreducedGradient>(std::move(arrays), collective);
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
