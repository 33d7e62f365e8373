#include "training/dbn/pass.h"

#include "kernels/sampling.h"

namespace manywing {
namespace {

Architecture with_multiplier(Architecture architecture, Multiplier multiplier) {
  architecture.for_each_layer([&](Layer& layer) { layer.multiplier = multiplier; });
  return architecture;
}

}  // namespace

FreeLayers::FreeLayers(const Context& context)
    : architecture(dbn_architecture(context.settings(), context.model.parameters, context.compute())) {
  const Settings& settings = context.settings();
  const std::vector<SharedRows>& views = context.data.training.views;
  architecture.for_each_layer([&](Layer& layer) { layer.frozen = settings.finetune.freezes(layer.id()); });

  const auto is_frozen = [](const Stack& tower) { return tower.frozen_depth() == tower.layers.size(); };
  if (!settings.drops_views() && !settings.has_agreement() && std::ranges::all_of(architecture.towers, is_frozen)) {
    const size_t depth = architecture.joint.frozen_depth();
    inputs.push_back(output_of({architecture.towers, architecture.joint.below(depth)}, views, context.collective));
    input_dropout.push_back(0);
    architecture = {{{inputs[0]->columns(), {}}}, architecture.joint.from(depth)};
    return;
  }
  for (size_t v = 0; v < views.size(); ++v) {
    Stack& tower = architecture.towers[v];
    const size_t depth = tower.frozen_depth();
    inputs.push_back(output_of(tower.below(depth), views[v], context.collective));
    tower = tower.from(depth);
    // The network itself drops the output of a tower that has no layers left.
    const double hidden_dropout = tower.layers.empty() ? 0 : settings.finetune.dropout;
    input_dropout.push_back(static_cast<float>(depth == 0 ? settings.views[v].dropout : hidden_dropout));
  }
}

Pass::Pass(const FreeLayers& layers, const Context& context, Compute compute)
    : input_dropout_(layers.input_dropout),
      dropout_(static_cast<float>(context.settings().finetune.dropout)),
      network_(with_multiplier(layers.architecture, compute.multiplier), compute.most_rows),
      batch_(layers.inputs.size()) {
  for (const SharedRows& input : layers.inputs) buffers_.push_back(context.buffer(input, network_.most_rows()));
}

std::span<Input> Pass::gather(const Batch& batch, std::optional<Noise> noise) {
  for (size_t v = 0; v < buffers_.size(); ++v) {
    OwnedInput& input = buffers_[v].gather(batch.places);
    if (noise) drop_out(input.values, input_dropout_[v], noise->with(0).with(v));
    batch_[v] = input.window();
  }
  return batch_;
}

ConstWindow Pass::forward(std::optional<Noise> noise) {
  return noise ? network_.forward(batch_, dropout_, noise->with(1)) : network_.embed(batch_);
}

}  // namespace manywing
