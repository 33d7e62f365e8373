#pragma once

#include "core/random.h"
#include "models/layer.h"

namespace manywing {

/// Layers on top of each other. With none, the input passes through.
struct Stack {
  size_t inputs = 0;
  std::vector<Layer> layers;
  const Parameter* bins = nullptr;  ///< if not null, the last of the inputs are their code, which a BinCoder adds

  size_t outputs() const { return layers.empty() ? inputs : layers.back().units(); }
  /// The layers below `depth`, and those from it on.
  Stack below(size_t depth) const;
  Stack from(size_t depth) const;
  /// How many of the lowest layers are frozen.
  size_t frozen_depth() const;
};

/// Takes rows up through a stack, and their gradient down again.
class StackPass {
 public:
  StackPass(Stack stack, size_t most_rows);

  const Stack& stack() const { return stack_; }

  /// A share `dropout` of every layer's output is dropped.
  void forward(const Rows& input, Window output, float dropout, Noise noise);
  /// After `forward` with this input and output: adds the gradients of the layers that are not frozen.
  /// `output_gradient` is used up, and `input_gradient` has no columns where nothing below needs it.
  void backward(const Rows& input, ConstWindow output, Window output_gradient, Window input_gradient,
                GradientSum& gradient);

  // The same for a caller that multiplies by the first layer's weight itself.

  /// Where the caller must put that product.
  Window first_product(Window output) { return output_of(0, output); }
  void forward_from_product(Window output, float dropout, Noise noise);
  /// Returns the gradient at that product.
  ConstWindow backward_to_product(ConstWindow output, Window output_gradient, GradientSum& gradient);

 private:
  struct Buffers {
    Matrix output;
    Matrix gradient;
  };

  Window output_of(size_t layer, Window top) {
    return layer < inner_.size() ? inner_[layer].output.top(top.rows) : top;
  }
  /// These two leave out the first layer, and the second returns the gradient at its activation's input.
  void forward_above_first(Window output, float dropout, Noise noise);
  ConstWindow backward_above_first(ConstWindow output, Window output_gradient, GradientSum& gradient);

  Stack stack_;
  std::vector<Buffers> inner_;  ///< the values between the layers
  float dropout_ = 0;
};

}  // namespace manywing
