#include "kernels/cpu/bins.h"
#include "models/model_family.h"
#include "models/network/direct_path.h"
#include "models/network/ensemble.h"
#include "models/units/thurstonian.h"

namespace manywing {
namespace {

constexpr double kSmall = 0.01;

void add_member_shapes(const Settings& settings, const Widths& widths, size_t member,
                       std::vector<ParameterShape>& all) {
  const bool is_pretrained = settings.pretrain.epochs > 0;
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
    const LayerId first = settings.layer_of(member, LayerId::of_view(view.name));
    size_t width = widths.views[v] + view.bins;
    for (size_t depth = 0; depth < view.hidden.size(); ++depth) {
      const UnitType& type = depth == 0 ? units_of(view.type) : kBinaryUnits;
      width = add_layer(settings.layer_of(member, LayerId::of_view(view.name, depth)), type, width, view.hidden[depth]);
    }
    joined += width;
    if (view.bins > 0) all.push_back({first, Role::kBins, kBinRows, view.bins});
    const Thurstonian* kind = units_of(view.type).thurstonian;
    if (kind != nullptr && kind->cut_points != nullptr)
      all.push_back({first, Role::kCutPoints, 1, kind->cut_points(*widths.codings[v])});
  }
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth)
    joined =
        add_layer(settings.layer_of(member, LayerId::joint(depth)), kBinaryUnits, joined, settings.joint.hidden[depth]);
}

std::vector<ParameterShape> layered_shapes(const Settings& settings, const Widths& widths) {
  std::vector<ParameterShape> all;
  for (size_t member = 0; member < settings.members; ++member) add_member_shapes(settings, widths, member, all);
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    if (!settings.tasks[t].has_head()) continue;
    const LayerId head = LayerId::head(settings.tasks[t].name);
    const bool is_ordinal = settings.tasks[t].type == TaskType::kOrdinal;
    all.push_back({head, Role::kWeight, settings.joint.hidden.back(), is_ordinal ? 1 : widths.tasks[t], kSmall});
    all.push_back({head, Role::kBias, 1, is_ordinal ? 1 : widths.tasks[t]});
    if (is_ordinal) all.push_back({head, Role::kCutPoints, 1, widths.tasks[t]});
  }
  if (settings.has_direct_path()) DirectPath::add_shapes(settings, widths.views, all);
  return all;
}

std::unique_ptr<Embedder> layered_embedder(const Settings& settings, const Parameters& parameters, Compute compute) {
  auto network = std::make_unique<Ensemble>(member_architectures(settings, parameters, compute), compute.most_rows);
  if (!settings.has_direct_path()) return network;
  return std::make_unique<DirectPath>(std::move(network), settings, parameters, compute);
}

}  // namespace

const ModelFamily kLayeredModels{layered_shapes, layered_embedder};

Architecture layered_architecture(const Settings& settings, const Parameters& parameters, Compute compute,
                                  size_t member) {
  Architecture architecture;
  for (const ViewSettings& view : settings.views) {
    Stack& tower = architecture.towers.emplace_back();
    for (size_t depth = 0; depth < view.hidden.size(); ++depth) {
      const bool bias_per_count = depth == 0 && units_of(view.type).bias_per_count;
      tower.layers.emplace_back(parameters, settings.layer_of(member, LayerId::of_view(view.name, depth)),
                                bias_per_count, compute);
    }
    tower.inputs = tower.layers.front().inputs();
    tower.bins = parameters.find(tower.layers.front().id(), Role::kBins);
  }
  for (size_t depth = 0; depth < settings.joint.hidden.size(); ++depth) {
    architecture.joint.layers.emplace_back(parameters, settings.layer_of(member, LayerId::joint(depth)), false,
                                           compute);
  }
  architecture.joint.inputs = architecture.joint.layers.front().inputs();
  architecture.for_each_layer([&](Layer& layer) { layer.activation = settings.finetune.activation; });
  if (settings.finetune.activation == Activation::kRelu)
    architecture.joint.layers.back().activation = Activation::kLinear;
  return architecture;
}

std::vector<Architecture> member_architectures(const Settings& settings, const Parameters& parameters,
                                               Compute compute) {
  std::vector<Architecture> members;
  for (size_t m = 0; m < settings.members; ++m)
    members.push_back(layered_architecture(settings, parameters, compute, m));
  return members;
}

}  // namespace manywing
