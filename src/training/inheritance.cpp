#include "training/inheritance.h"

namespace manywing {
namespace {

template <class Entry>
std::optional<size_t> index_by_name(const std::vector<Entry>& list, const std::string& name) {
  const auto found = std::ranges::find(list, name, &Entry::name);
  return found == list.end() ? std::nullopt : std::optional(static_cast<size_t>(found - list.begin()));
}

bool same_reading(const ArraySettings& a, const ArraySettings& b) {
  return a.type == b.type && a.transform == b.transform;
}

/// The task of `source` that the model's task `t` continues.
std::optional<size_t> matching_task(const TrainedModel& source, const TrainedModel& model, size_t t) {
  const auto s = index_by_name(source.settings.tasks, model.settings.tasks[t].name);
  if (!s || !same_reading(source.settings.tasks[*s], model.settings.tasks[t])) return std::nullopt;
  const bool fits = source.tasks[*s].columns == model.tasks[t].columns &&
                    source.tasks[*s].classes == model.tasks[t].classes &&
                    source.tasks[*s].class_texts == model.tasks[t].class_texts;
  return fits ? s : std::nullopt;
}

/// Copies the arrays "<layer>/..." if `source` has them all in the same shapes.
bool copy_layer(const TrainedModel& source, const std::string& layer, TrainedModel& model) {
  Words names;
  for (const auto& [name, values] : model.parameters) {
    if (!name.starts_with(layer + "/")) continue;
    const auto found = source.parameters.find(name);
    if (found == source.parameters.end()) return false;
    if (found->second.rows() != values.rows() || found->second.columns() != values.columns()) return false;
    names.push_back(name);
  }
  for (const std::string& name : names)
    model.inherited_values[name] = model.parameters.at(name) = source.parameters.at(name);
  if (!names.empty()) model.inherited.push_back(layer);
  return !names.empty();
}

/// Copies a stack from the bottom up, as far as the two agree. Returns whether that is all of both.
bool copy_stack(const TrainedModel& source, const std::string& stack, TrainedModel& model) {
  size_t depth = 0;
  while (copy_layer(source, fmt::format("{}/{}", stack, depth), model)) ++depth;
  const std::string next = fmt::format("{}/{}/weight", stack, depth);
  return !source.parameters.contains(next) && !model.parameters.contains(next);
}

}  // namespace

void inherit_encodings(const TrainedModel& source, TrainedModel& model) {
  for (size_t v = 0; v < model.views.size(); ++v) {
    const ViewSettings& view = model.settings.views[v];
    const auto s = index_by_name(source.settings.views, view.name);
    if (!s) continue;
    const ViewSettings& stored = source.settings.views[*s];
    if (!same_reading(stored, view)) {
      refuse(
          "views.{} has type \"{}\" and transform [{}] in {}. Use the same here, or give the view another name to "
          "train it afresh.",
          view.name, stored.type, join(stored.transform.value()), model.settings.init_from);
    }
    model.views[v].columns = source.views[*s].columns;
    model.views[v].classes = source.views[*s].classes;
    model.views[v].class_texts = source.views[*s].class_texts;
    model.views[v].names = source.views[*s].names;
    model.views[v].transforms = source.views[*s].transforms;
  }
  for (size_t t = 0; t < model.tasks.size(); ++t) {
    if (const auto s = matching_task(source, model, t)) model.tasks[t].transforms = source.tasks[*s].transforms;
  }
}

void inherit_parameters(const TrainedModel& source, TrainedModel& model) {
  if (kind_of(source.settings).encoder != kind_of(model.settings).encoder) {
    refuse("{} is a \"{}\" model, which a \"{}\" cannot start from. Set `model` to match.", model.settings.init_from,
           source.settings.model, model.settings.model);
  }
  if (source.settings.finetune.activation != model.settings.finetune.activation) {
    refuse("{} has finetune.activation = \"{}\". Use the same here.", model.settings.init_from,
           source.settings.finetune.activation);
  }
  bool same_below = source.views.size() == model.views.size();
  for (const ViewSettings& view : model.settings.views)
    same_below = copy_stack(source, "views/" + view.name, model) && same_below;
  if (model.inherited.empty()) {
    Words names;
    for (const ViewSettings& view : source.settings.views) names.push_back(view.name);
    refuse(
        "{} has no layer that fits this config. Its views are: {}. Name one of them, and leave `hidden` out to take "
        "its sizes.",
        model.settings.init_from, join(names));
  }
  if (!same_below || !copy_stack(source, "joint", model)) return;
  for (size_t t = 0; t < model.tasks.size(); ++t) {
    if (matching_task(source, model, t)) copy_layer(source, "tasks/" + model.settings.tasks[t].name, model);
  }
}

}  // namespace manywing
