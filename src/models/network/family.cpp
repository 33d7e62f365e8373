#include "models/model_family.h"
#include "models/units/thurstonian.h"

namespace manywing {
namespace {

std::vector<ParameterShape> layered_shapes(const Settings& settings, const Widths& widths) {
  constexpr double kSmall = 0.01;
  const bool is_pretrained = settings.pretrain.epochs > 0;
  std::vector<ParameterShape> all;
  const auto add_layer = [&](const LayerId& layer, const UnitType& type, size_t inputs, size_t units) {
    // RBMs start small, as in the paper. Without them, weights that small would pass no signal up (Glorot and Bengio).
    const double glorot = std::sqrt(2 / static_cast<double>(inputs + units));
    all.push_back({layer, Role::kWeight, inputs, units, is_pretrained ? kSmall : glorot});
    all.push_back({layer, Role::kBias, 1, units});
    for (const Role role : type.rbm_arrays) all.push_back({layer, role, 1, inputs});
    return units;
  };
  size_t joined = 0;
  for (size_t v = 0; v < settings.views.size(); ++v) {
    const ViewSettings& view = settings.views[v];
    size_t width = widths.views[v];
    for (size_t depth = 0; depth < view.hidden.size(); ++depth) {
      const UnitType& type = depth == 0 ? units_of(view.type) : kBinaryUnits;
      width = add_layer(LayerId::of_view(view.name, depth), type, width, view.hidden[depth]);
    }
    joined += width;
    const Thurstonian* kind = units_of(view.type).thurstonian;
    if (kind != nullptr && kind->cut_points != nullptr)
      all.push_back({LayerId::of_view(view.name), Role::kCutPoints, 1, kind->cut_points(*widths.codings[v])});
  }
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) {
    joined = add_layer(LayerId::joint(depth), kBinaryUnits, joined, settings.joint.hidden[depth]);
  }
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    if (!settings.tasks[t].has_head()) continue;
    const LayerId head = LayerId::head(settings.tasks[t].name);
    const bool is_ordinal = settings.tasks[t].type == TaskType::kOrdinal;
    all.push_back({head, Role::kWeight, joined, is_ordinal ? 1 : widths.tasks[t], kSmall});
    all.push_back({head, Role::kBias, 1, is_ordinal ? 1 : widths.tasks[t]});
    if (is_ordinal) all.push_back({head, Role::kCutPoints, 1, widths.tasks[t]});
  }
  return all;
}

std::unique_ptr<Embedder> layered_embedder(const Settings& settings, const Parameters& parameters, Compute compute) {
  return std::make_unique<Network>(layered_architecture(settings, parameters, compute), compute.most_rows);
}

}  // namespace

const ModelFamily kLayeredModels{layered_shapes, layered_embedder};

Architecture layered_architecture(const Settings& settings, const Parameters& parameters, Compute compute) {
  Architecture architecture;
  for (const ViewSettings& view : settings.views) {
    Stack& tower = architecture.towers.emplace_back();
    for (size_t depth = 0; depth < view.hidden.size(); ++depth) {
      const bool bias_per_count = depth == 0 && units_of(view.type).bias_per_count;
      tower.layers.emplace_back(parameters, LayerId::of_view(view.name, depth), bias_per_count, compute);
    }
    tower.inputs = tower.layers.front().inputs();
  }
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) {
    architecture.joint.layers.emplace_back(parameters, LayerId::joint(depth), false, compute);
  }
  architecture.joint.inputs = architecture.joint.layers.front().inputs();
  architecture.for_each_layer([&](Layer& layer) { layer.activation = settings.finetune.activation; });
  if (settings.finetune.activation == Activation::kRelu)
    architecture.joint.layers.back().activation = Activation::kLinear;
  return architecture;
}

}  // namespace manywing
