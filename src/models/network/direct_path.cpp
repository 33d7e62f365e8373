#include "models/network/direct_path.h"

#include "kernels/batch.h"

namespace manywing {
namespace {

Layer linear_layer(const Parameters& parameters, const LayerId& id, Compute compute) {
  Layer layer(parameters, id, false, compute);
  layer.activation = Activation::kLinear;
  return layer;
}

}  // namespace

void DirectPath::add_shapes(const Settings& settings, std::span<const size_t> view_widths,
                            std::vector<ParameterShape>& shapes) {
  constexpr size_t kUsualComponents = 64;
  const size_t dimensions = settings.joint.hidden.back();
  const auto add_layer = [&](const LayerId& layer, size_t inputs, size_t units) {
    shapes.push_back({layer, Role::kWeight, inputs, units});
    shapes.push_back({layer, Role::kBias, 1, units});
  };
  size_t parts = dimensions;
  for (size_t v = 0; v < view_widths.size(); ++v) {
    const std::string& view = settings.views[v].name;
    const size_t components = std::min(view_widths[v], std::max(kUsualComponents, dimensions));
    add_layer(LayerId::components(view), view_widths[v], components);
    shapes.push_back({LayerId::components(view), Role::kViewWeight, 1, 1});
    add_layer(LayerId::stand_in(view), dimensions, components);
    parts += components;
  }
  add_layer(LayerId::blend(), parts, dimensions);
}

DirectPath::DirectPath(std::unique_ptr<Embedder> network, const Settings& settings, const Parameters& parameters,
                       Compute compute)
    : network_(std::move(network)),
      blend_(linear_layer(parameters, LayerId::blend(), compute)),
      parts_(compute.most_rows, blend_.inputs()),
      guesses_(parts_),
      embedding_(compute.most_rows, blend_.units()) {
  for (const ViewSettings& view : settings.views) {
    components_.push_back(linear_layer(parameters, LayerId::components(view.name), compute));
    stand_ins_.push_back(linear_layer(parameters, LayerId::stand_in(view.name), compute));
  }
}

ConstWindow DirectPath::parts_of(std::span<const Input> views) {
  const Window parts = parts_.top(views.front().values.rows());
  const Window learnt = parts.slice_columns(0, network_->dimensions());
  batch::copy(network_->embed(views), learnt);
  batch::for_rows(parts.rows, rules::Normalize{learnt});
  for (size_t v = 0, first = learnt.columns; v < views.size(); first += components_[v++].units()) {
    const Window own = parts.slice_columns(first, components_[v].units());
    components_[v].forward(views[v].values, own);
    batch::for_rows(parts.rows, rules::Normalize{own, kSoftness});
    if (views[v].present.empty()) continue;
    const Window guesses = guesses_.top(parts.rows).slice_columns(first, own.columns);
    stand_ins_[v].forward(learnt, guesses);
    batch::for_rows(parts.rows, rules::ReplaceAbsent{Presence(views[v]), guesses, own});
  }
  return parts;
}

ConstWindow DirectPath::embed(std::span<const Input> views) {
  const Window embedding = embedding_.top(views.front().values.rows());
  blend_.forward(parts_of(views), embedding);
  return embedding;
}

std::vector<Operation> DirectPath::operations() const {
  std::vector<Operation> list = network_->operations();
  const size_t views = components_.size();
  const auto add = [&](Operation operation) {
    list.push_back(std::move(operation));
    return views + list.size() - 1;
  };
  const auto through = [&](const Layer& layer, size_t value) {
    return add({Operation::Kind::kDense, {value}, &layer.weight(), &layer.bias()});
  };
  const size_t learnt = add({Operation::Kind::kUnit, {views + list.size() - 1}});
  std::vector<size_t> parts{learnt};
  for (size_t v = 0; v < views; ++v) {
    const size_t own =
        add({.kind = Operation::Kind::kUnit, .inputs = {through(components_[v], v)}, .softness = kSoftness});
    parts.push_back(add({Operation::Kind::kOtherIfAbsent, {own, v, through(stand_ins_[v], learnt)}}));
  }
  through(blend_, add({Operation::Kind::kConcatenate, parts}));
  return list;
}

}  // namespace manywing
