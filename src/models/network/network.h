#pragma once

#include "models/embedder.h"
#include "models/network/stack.h"

namespace manywing {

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
  Network(const Architecture& architecture, size_t most_rows);

  size_t dimensions() const override { return joint_.stack().outputs(); }
  size_t most_rows() const override { return joined_.rows(); }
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
  std::vector<StackPass> towers_;
  StackPass joint_;
  Matrix joined_;
  Matrix joined_gradient_;
  Matrix top_;
};

}  // namespace manywing
