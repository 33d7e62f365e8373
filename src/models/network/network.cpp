#include "models/network/network.h"

#include <numeric>

#include "kernels/sampling.h"

namespace manywing {

Stack Stack::below(size_t depth) const { return {inputs, {layers.begin(), layers.begin() + static_cast<long>(depth)}}; }

Stack Stack::from(size_t depth) const {
  return {below(depth).outputs(), {layers.begin() + static_cast<long>(depth), layers.end()}};
}

size_t Stack::frozen_depth() const {
  return static_cast<size_t>(std::ranges::find(layers, false, &Layer::frozen) - layers.begin());
}

Network::Network(Architecture architecture, size_t most_rows) : architecture_(std::move(architecture)) {
  const auto buffers = [&](size_t width) { return Buffers{Matrix(most_rows, width), Matrix(most_rows, width)}; };
  const auto inner = [&](const Stack& stack) {
    Inner values;
    for (size_t i = 0; i + 1 < stack.layers.size(); ++i) values.push_back(buffers(stack.layers[i].units()));
    return values;
  };
  for (const Stack& tower : architecture_.towers) tower_values_.push_back(inner(tower));
  joint_values_ = inner(architecture_.joint);
  joined_ = buffers(architecture_.joint.inputs);
  top_ = Matrix(architecture_.joint.layers.empty() ? 0 : most_rows, dimensions());
}

std::vector<Operation> Network::operations() const {
  std::vector<size_t> views(architecture_.towers.size());
  std::iota(views.begin(), views.end(), 0);
  std::vector<Operation> list;
  add_operations(views, list);
  return list;
}

void Network::add_operations(std::span<const size_t> inputs, std::vector<Operation>& list) const {
  const size_t views = inputs.size();
  const auto add = [&](Operation operation) {
    list.push_back(std::move(operation));
    return views + list.size() - 1;
  };
  const auto add_stack = [&](const Stack& stack, size_t value) {
    for (const Layer& layer : stack.layers) {
      const bool per_count = layer.has_bias_per_count();
      value = add({Operation::Kind::kDense, {value}, &layer.weight(), &layer.bias(), per_count, layer.activation});
    }
    return value;
  };
  std::vector<size_t> tops;
  for (size_t v = 0; v < views; ++v) {
    tops.push_back(add({Operation::Kind::kZeroIfAbsent, {add_stack(architecture_.towers[v], inputs[v]), v}}));
  }
  add_stack(architecture_.joint, add({Operation::Kind::kConcatenate, tops}));
}

void Network::run(const Stack& stack, Inner& inner, Rows input, Window output, Noise noise) const {
  for (size_t i = 0; i < inner.size(); ++i) {
    const Window values = inner[i].output.top(output.rows);
    stack.layers[i].forward(input, values);
    drop_out(values, dropout_, noise.with(i));
    input = values;
  }
  stack.layers.empty() ? input.copy_to(output) : stack.layers.back().forward(input, output);
  // A linear layer is the embedding itself, whose cosines should be those that a search will see.
  if (!stack.layers.empty() && stack.layers.back().activation == Activation::kLinear) return;
  drop_out(output, dropout_, noise.with(inner.size()));
}

ConstWindow Network::forward(std::span<const Input> views, float dropout, Noise noise) {
  dropout_ = dropout;
  const size_t rows = views.front().values.rows();
  const Window joined = joined_.output.top(rows);
  for (size_t v = 0, first = 0; v < views.size(); ++v) {
    const Window output = joined.slice_columns(first, architecture_.towers[v].outputs());
    run(architecture_.towers[v], tower_values_[v], views[v].values, output, noise.with(v));
    views[v].clear_absent(output);
    first += output.columns;
  }
  if (architecture_.joint.layers.empty()) return joined;
  run(architecture_.joint, joint_values_, joined, top_.top(rows), noise.with(views.size()));
  return top_.top(rows);
}

void Network::unwind(Stack& stack, Inner& inner, const Rows& input, ConstWindow output, Window output_gradient,
                     Window input_gradient, GradientSum& gradient) const {
  const size_t rows = output.rows;
  for (size_t i = stack.layers.size(); i-- > 0;) {
    // A dropped or absent unit's output is 0, and so is the slope that this derives from it.
    stack.layers[i].through_activation(output_gradient, output, 1 - dropout_);
    stack.layers[i].add_gradient(i == 0 ? input : inner[i - 1].output.top(rows), output_gradient, gradient);
    const Window below = i == 0 ? input_gradient : inner[i - 1].gradient.top(rows);
    if (below.columns > 0) stack.layers[i].backward(output_gradient, below);
    if (i > 0) output = inner[i - 1].output.top(rows);
    output_gradient = below;
  }
}

void Network::backward(std::span<const Input> views, Window output_gradient, GradientSum& gradient) {
  const size_t rows = output_gradient.rows;
  const ConstWindow joined = joined_.output.top(rows);
  Window joined_gradient = output_gradient;
  if (!architecture_.joint.layers.empty()) {
    const bool needed =
        std::ranges::any_of(architecture_.towers, [](const Stack& tower) { return !tower.layers.empty(); });
    joined_gradient = joined_.gradient.top(rows);
    unwind(architecture_.joint, joint_values_, joined, top_.top(rows), output_gradient,
           needed ? joined_gradient : Window(), gradient);
  }
  for (size_t v = 0, first = 0; v < views.size(); ++v) {
    const size_t width = architecture_.towers[v].outputs();
    unwind(architecture_.towers[v], tower_values_[v], views[v].values, joined.slice_columns(first, width),
           joined_gradient.slice_columns(first, width), Window(), gradient);
    first += width;
  }
}

}  // namespace manywing
