#include "inference/trained_model.h"

#include "core/text.h"
#include "data/field_reader.h"

namespace manywing {

TrainedModel TrainedModel::plan(Settings settings) {
  TrainedModel model;
  for (const ViewSettings& view : settings.views) {
    model.views.push_back(plan_encoding("views." + view.name, view, type_of(view).domain));
  }
  for (const TaskSettings& task : settings.tasks) {
    model.tasks.push_back(plan_encoding("tasks." + task.name, task, type_of(task).domain));
  }
  model.settings = std::move(settings);
  return model;
}

std::vector<ParameterShape> TrainedModel::shapes() const {
  Widths widths;
  for (const Encoding& view : views) widths.views.push_back(view.width());
  for (const Encoding& task : tasks) widths.tasks.push_back(task.width());
  return parameter_shapes(settings, widths);
}

void TrainedModel::reset_parameters() {
  for (auto& [name, values] : make_parameters(shapes(), Key(settings.seed).with("parameters")))
    parameters[name] = std::move(values);
  for (const auto& [name, values] : inherited_values) parameters[name] = values;
}

Compute TrainedModel::compute(size_t most_rows, Multiplier::Engine usual) const {
  return {most_rows, Multiplier(settings.reproducible ? Multiplier::Engine::kOrdered : usual)};
}

std::unique_ptr<Encoder> TrainedModel::encoder(size_t most_rows) const {
  return kind_of(settings).encoder(settings, parameters, compute(most_rows));
}

std::vector<std::optional<Head>> TrainedModel::heads(size_t most_rows) const {
  return make_heads(settings, parameters, compute(most_rows));
}

TrainedModel TrainedModel::with_views(const Words& names, const std::string& flag) const {
  TrainedModel model = *this;
  Words own;
  for (const ViewSettings& view : settings.views) own.push_back(view.name);
  for (Encoding& view : model.views) view.is_withheld = !names.empty();
  for (const std::string& list : names) {
    for (const std::string& name : std::ranges::count(own, list) > 0 ? Words{list} : split_at(list, ',')) {
      const auto found = std::ranges::find(own, name);
      if (found == own.end()) refuse("{}: the model has no view \"{}\". {}", flag, name, suggest(name, own));
      model.views[found - own.begin()].is_withheld = false;
    }
  }
  return model;
}

Threshold TrainedModel::threshold(size_t task) const {
  const auto found = thresholds.find(settings.tasks[task].name);
  return found == thresholds.end() ? Threshold() : found->second;
}

void for_each_embedded(const TrainedModel& model, const Split& split, const std::vector<const Encoding*>& extra,
                       const std::function<void(size_t, ConstView, std::span<const Input>)>& visit) {
  const auto encoder = model.encoder();
  std::vector<const Encoding*> encodings = pointers_to(model.views);
  encodings.insert(encodings.end(), extra.begin(), extra.end());
  for_each_block(split, encodings, [&](size_t first, std::vector<Field>& fields) {
    const std::vector<Input> inputs = inputs_of(fields);
    encoder->encode_blocks(std::span(inputs).first(model.views.size()), [&](size_t offset, ConstView embedding) {
      visit(first + offset, embedding, slice_all(inputs, offset, embedding.rows));
    });
  });
}

}  // namespace manywing
