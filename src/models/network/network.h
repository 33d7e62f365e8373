#pragma once

#include "models/embedder.h"
#include "models/layer.h"

namespace manywing {

/// Layers on top of each other. With none, the input passes through.
struct Stack {
  size_t inputs = 0;
  std::vector<Layer> layers;
  const Parameter* bins = nullptr;  ///< if not null, the last of the inputs are their code, which an Ensemble adds

  size_t outputs() const { return layers.empty() ? inputs : layers.back().units(); }
  /// The layers below `depth`, and those from it on.
  Stack below(size_t depth) const;
  Stack from(size_t depth) const;
  /// How many of the lowest layers are frozen.
  size_t frozen_depth() const;
};

/// A stack for each view, and one over their outputs side by side.
struct Architecture {
  std::vector<Stack> towers;
  Stack joint;

  template <class Visit>
  void for_each_layer(const Visit& visit) {
    for (Stack& tower : towers) std::ranges::for_each(tower.layers, visit);
    std::ranges::for_each(joint.layers, visit);
  }

  /// A single stack as a whole architecture.
  static Architecture of(const Stack& tower) { return {{tower}, {tower.outputs(), {}}}; }
};

/// The feed-forward network of Tran et al., Eq. 9, with back-propagation. An absent view's tower gives zeros.
class Network final : public Embedder {
 public:
  Network(Architecture architecture, size_t most_rows);

  size_t dimensions() const override { return architecture_.joint.outputs(); }
  size_t most_rows() const override { return joined_.output.rows(); }
  ConstWindow embed(std::span<const Input> views) override { return forward(views, 0, {Key(0), {}}); }
  std::vector<Operation> operations() const override;
  /// The same after those of a list, from the value of each tower's input.
  void add_operations(std::span<const size_t> inputs, std::vector<Operation>& list) const;

  /// As `embed`, with a share `dropout` of every layer's output dropped.
  ConstWindow forward(std::span<const Input> views, float dropout, Noise noise);
  /// After `forward` on the same views: adds the gradients of the layers that are not frozen. `output_gradient`
  /// [rows x dimensions] is used up.
  void backward(std::span<const Input> views, Window output_gradient, GradientSum& gradient);

 private:
  struct Buffers {
    Matrix output;
    Matrix gradient;
  };
  /// The values between the layers of one stack.
  using Inner = std::vector<Buffers>;

  void run(const Stack& stack, Inner& inner, Rows input, Window output, Noise noise) const;
  /// `input_gradient` has no columns where nothing below needs it.
  void unwind(Stack& stack, Inner& inner, const Rows& input, ConstWindow output, Window output_gradient,
              Window input_gradient, GradientSum& gradient) const;

  Architecture architecture_;
  std::vector<Inner> tower_values_;
  Inner joint_values_;
  Buffers joined_;
  Matrix top_;
  float dropout_ = 0;
};

}  // namespace manywing
