#include "models/network/stack.h"

#include "kernels/batch.h"

namespace manywing {

Stack Stack::below(size_t depth) const { return {inputs, {layers.begin(), layers.begin() + static_cast<long>(depth)}}; }

Stack Stack::from(size_t depth) const {
  return {below(depth).outputs(), {layers.begin() + static_cast<long>(depth), layers.end()}};
}

size_t Stack::frozen_depth() const {
  return static_cast<size_t>(std::ranges::find(layers, false, &Layer::frozen) - layers.begin());
}

StackPass::StackPass(Stack stack, size_t most_rows) : stack_(std::move(stack)) {
  for (size_t i = 0; i + 1 < stack_.layers.size(); ++i) {
    const size_t units = stack_.layers[i].units();
    inner_.push_back({Matrix(most_rows, units), Matrix(most_rows, units)});
  }
}

void StackPass::forward(const Rows& input, Window output, float dropout, Noise noise) {
  stack_.layers.empty() ? batch::copy(input, output) : stack_.layers.front().forward(input, output_of(0, output));
  forward_above_first(output, dropout, noise);
}

void StackPass::forward_from_product(Window output, float dropout, Noise noise) {
  stack_.layers.front().activate(first_product(output));
  forward_above_first(output, dropout, noise);
}

void StackPass::forward_above_first(Window output, float dropout, Noise noise) {
  dropout_ = dropout;
  for (size_t i = 0; i < inner_.size(); ++i) {
    batch::drop_out(output_of(i, output), dropout, noise.with(i));
    stack_.layers[i + 1].forward(output_of(i, output), output_of(i + 1, output));
  }
  // A linear layer is the embedding itself, whose cosines should be those that a search will see.
  if (!stack_.layers.empty() && stack_.layers.back().activation == Activation::kLinear) return;
  batch::drop_out(output, dropout, noise.with(inner_.size()));
}

ConstWindow StackPass::backward_above_first(ConstWindow output, Window output_gradient, GradientSum& gradient) {
  for (size_t i = inner_.size();; --i) {
    Layer& layer = stack_.layers[i];
    // A dropped or absent unit's output is 0, and so is the slope that this derives from it.
    layer.through_activation(output_gradient, output, 1 - dropout_);
    if (i == 0) return output_gradient;
    output = inner_[i - 1].output.top(output.rows);
    layer.add_gradient(output, output_gradient, gradient);
    const Window below = inner_[i - 1].gradient.top(output.rows);
    layer.backward(output_gradient, below);
    output_gradient = below;
  }
}

void StackPass::backward(const Rows& input, ConstWindow output, Window output_gradient, Window input_gradient,
                         GradientSum& gradient) {
  if (stack_.layers.empty()) return;
  const ConstWindow delta = backward_above_first(output, output_gradient, gradient);
  stack_.layers.front().add_gradient(input, delta, gradient);
  if (input_gradient.columns > 0) stack_.layers.front().backward(delta, input_gradient);
}

ConstWindow StackPass::backward_to_product(ConstWindow output, Window output_gradient, GradientSum& gradient) {
  const ConstWindow delta = backward_above_first(output, output_gradient, gradient);
  stack_.layers.front().add_bias_gradient({}, delta, gradient);
  return delta;
}

}  // namespace manywing
