#include "core/text.h"
#include "run/start.h"

namespace manywing {
namespace {

template <class Entry>
std::optional<size_t> index_by_name(const std::vector<Entry>& list, const std::string& name) {
  const auto found = std::ranges::find(list, name, &Entry::name);
  return found == list.end() ? std::nullopt : std::optional(static_cast<size_t>(found - list.begin()));
}

template <class Entry>
bool same_reading(const Entry& a, const Entry& b) {
  return a.type == b.type && a.transform == b.transform;
}

/// The task of `source` that the model's task `t` continues.
std::optional<size_t> matching_task(const TrainedModel& source, const TrainedModel& model, size_t t) {
  const auto s = index_by_name(source.settings.tasks, model.settings.tasks[t].name);
  if (!s || !same_reading(source.settings.tasks[*s], model.settings.tasks[t])) return std::nullopt;
  if (source.has_label_sigmoids(*s) != model.has_label_sigmoids(t)) return std::nullopt;
  const Encoding& before = source.schema.tasks[*s];
  const Encoding& now = model.schema.tasks[t];
  const bool fits = before.columns == now.columns && before.classes == now.classes &&
                    before.class_texts == now.class_texts &&
                    (before.names == now.names || before.names.empty() || now.names.empty());
  return fits ? s : std::nullopt;
}

/// A task that reads the same columns as a view goes on doing so, when the view takes those of another model.
void follow_view(const Encoding& before, const Encoding& now, Encoding& task) {
  if (task.array != before.array || task.exclude != before.exclude || task.most_words != before.most_words ||
      task.text.kind != before.text.kind || !task.classes.empty() || !now.classes.empty())
    return;
  task.columns = now.columns;
  task.headings = now.headings;
  task.text = now.text;
  task.vocabulary = now.vocabulary;
  if (!task.offsets.empty()) task.offsets = now.offsets;
  task.names = task.is_projected() ? Words() : now.vocabulary.empty() ? now.headings : now.vocabulary;
}

/// Copies a layer if both models have it, with all its arrays in the same shapes.
bool copy_layer(const TrainedModel& source, const LayerId& layer, TrainedModel& model) {
  std::vector<ParameterShape> shapes = model.shapes();
  std::erase_if(shapes, [&](const ParameterShape& shape) { return shape.layer != layer; });
  const auto fits = [&](const ParameterShape& shape) { return source.parameters.fits(shape); };
  if (shapes.empty() || !std::ranges::all_of(shapes, fits)) return false;
  for (const ParameterShape& shape : shapes) {
    model.inherited_values.set(shape.path(), Matrix(source.parameters.at(layer, shape.role).values()));
  }
  model.inherited.push_back(layer.path());
  return true;
}

/// Copies a stack from the bottom up, as far as the two agree. Returns whether that is all of both.
bool copy_stack(const TrainedModel& source, const std::function<LayerId(size_t)>& layer_at, TrainedModel& model) {
  size_t depth = 0;
  while (copy_layer(source, layer_at(depth), model)) ++depth;
  const auto goes_on = [&](const TrainedModel& one) {
    return std::ranges::count(one.shapes(), layer_at(depth), &ParameterShape::layer) > 0;
  };
  return !goes_on(source) && !goes_on(model);
}

}  // namespace

void inherit_encodings(const TrainedModel& source, TrainedModel& model) {
  for (size_t v = 0; v < model.schema.views.size(); ++v) {
    const ViewSettings& view = model.settings.views[v];
    const auto s = index_by_name(source.settings.views, view.name);
    if (!s) continue;
    const ViewSettings& stored = source.settings.views[*s];
    if (!same_reading(stored, view)) {
      refuse(
          "views.{} has type \"{}\" and transform [{}] in {}. Use the same here, or give the view another name to "
          "train it afresh.",
          view.name, name_of(stored.type), join(stored.transform), model.settings.init_from);
    }
    if ((stored.missing == Missing::kMark) != (view.missing == Missing::kMark) || stored.exclude != view.exclude ||
        stored.words != view.words || stored.word_pairs != view.word_pairs) {
      refuse(
          "views.{} has other columns in {}. Leave out `missing`, `exclude`, `words` and `word_pairs` to take them "
          "from there.",
          view.name, model.settings.init_from);
    }
    Encoding inherited = source.schema.views[*s];
    inherited.array = view.array;
    inherited.mask = view.mask;
    inherited.missing = view.missing;
    inherited.batches = model.schema.views[v].batches;
    if (model.schema.views[v].text.order != DateOrder::kUnknown)
      inherited.text.order = model.schema.views[v].text.order;
    for (Encoding& task : model.schema.tasks) follow_view(model.schema.views[v], inherited, task);
    model.schema.views[v] = std::move(inherited);
  }
  for (size_t t = 0; t < model.schema.tasks.size(); ++t) {
    const auto s = matching_task(source, model, t);
    if (!s) continue;
    model.schema.tasks[t].transforms = source.schema.tasks[*s].transforms;
    model.schema.tasks[t].offsets = source.schema.tasks[*s].offsets;
  }
}

void inherit_parameters(const TrainedModel& source, TrainedModel& model) {
  if (&family_of(source.settings) != &family_of(model.settings)) {
    refuse("{} is a \"{}\" model, which a \"{}\" cannot start from. Set `model` to match.", model.settings.init_from,
           name_of(source.settings.model), name_of(model.settings.model));
  }
  if (source.settings.finetune.activation != model.settings.finetune.activation) {
    refuse("{} has finetune.activation = \"{}\". Use the same here.", model.settings.init_from,
           name_of(source.settings.finetune.activation));
  }
  if (source.settings.members != model.settings.members) {
    refuse("{} has {}. Leave out `members` to take them from there.", model.settings.init_from,
           counted(source.settings.members, "member"));
  }
  const auto copy_stacks = [&](const std::function<LayerId(size_t)>& layer_at) {
    bool is_whole = true;
    for (size_t m = 0; m < model.settings.members; ++m)
      is_whole = copy_stack(
                     source, [&](size_t depth) { return model.settings.layer_of(m, layer_at(depth)); }, model) &&
                 is_whole;
    return is_whole;
  };
  bool same_below = source.schema.views.size() == model.schema.views.size();
  for (const ViewSettings& view : model.settings.views)
    same_below = copy_stacks([&](size_t depth) { return LayerId::of_view(view.name, depth); }) && same_below;
  if (model.inherited.empty()) {
    refuse(
        "{} has no layer that fits this config. Its views are: {}. Name one of them, and leave `hidden` out to take "
        "its sizes.",
        model.settings.init_from, join(names_in(source.settings.views)));
  }
  if (!same_below || !copy_stacks(LayerId::joint)) return;
  for (size_t t = 0; t < model.schema.tasks.size(); ++t) {
    if (!matching_task(source, model, t)) continue;
    copy_layer(source, LayerId::head(model.settings.tasks[t].name), model);
    copy_layer(source, LayerId::label_wing(model.settings.tasks[t].name), model);
  }
}

}  // namespace manywing
