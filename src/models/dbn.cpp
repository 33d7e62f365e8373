#include "models/dbn.h"
#include "models/head.h"

#include <cmath>

namespace manywing {
namespace {

std::vector<ParameterShape> shapes(const Settings& settings, const Widths& widths) {
  constexpr double kSmall = 0.01;
  std::vector<ParameterShape> all;
  const auto add_stack = [&](const std::string& name, size_t inputs, const std::vector<size_t>& hidden) {
    for (size_t depth = 0; depth < hidden.size(); inputs = hidden[depth++]) {
      const std::string layer = name + "/" + std::to_string(depth);
      // RBMs start small, as in the paper. Without them, weights that small would pass no signal up (Glorot and
      // Bengio).
      const double glorot = std::sqrt(2 / static_cast<double>(inputs + hidden[depth]));
      all.push_back({layer + "/weight", inputs, hidden[depth], settings.pretrain.epochs == 0 ? glorot : kSmall});
      all.push_back({layer + "/bias", 1, hidden[depth], 0});
      all.push_back({layer + "/visible_bias", 1, inputs, 0});
    }
    return inputs;
  };
  size_t joined = 0;
  for (size_t v = 0; v < settings.views.size(); ++v) {
    joined += add_stack("views/" + settings.views[v].name, widths.views[v], settings.views[v].hidden);
  }
  const size_t dimensions = add_stack("joint", joined, settings.joint.hidden.value());
  for (size_t t = 0; t < settings.tasks.size(); ++t) {
    if (!type_of(settings.tasks[t]).has_head()) continue;
    all.push_back({"tasks/" + settings.tasks[t].name + "/weight", dimensions, widths.tasks[t], kSmall});
    all.push_back({"tasks/" + settings.tasks[t].name + "/bias", 1, widths.tasks[t], 0});
  }
  return all;
}

std::unique_ptr<Encoder> encoder(const Settings& settings, const Arrays& parameters, Compute compute) {
  return std::make_unique<Network>(dbn_architecture(settings, parameters, compute), compute.most_rows);
}

}  // namespace

const ModelKind kDbnKind{"dbn", shapes, encoder};

Architecture dbn_architecture(const Settings& settings, const Arrays& parameters, Compute compute) {
  const auto stack = [&](const std::string& name, size_t depth, bool bias_per_count) {
    std::vector<Layer> layers;
    for (size_t i = 0; i < depth; ++i) {
      layers.emplace_back(parameters, name + "/" + std::to_string(i), bias_per_count && i == 0, compute);
    }
    const size_t inputs = layers.front().inputs();
    return Stack{inputs, std::move(layers)};
  };
  Architecture architecture{{}, stack("joint", settings.joint.hidden.value().size(), false)};
  for (const ViewSettings& view : settings.views) {
    architecture.towers.push_back(stack("views/" + view.name, view.hidden.size(), type_of(view).bias_per_count));
  }
  if (settings.finetune.activation == "relu") {
    architecture.for_each_layer([](Layer& layer) { layer.activation = Layer::Activation::kRelu; });
    architecture.joint.layers.back().activation = Layer::Activation::kLinear;
  }
  return architecture;
}

}  // namespace manywing
