#include "models/network/network.h"

#include <numeric>

#include "kernels/batch.h"

namespace manywing {

Network::Network(const Architecture& architecture, size_t most_rows)
    : joint_(architecture.joint, most_rows),
      joined_(most_rows, architecture.joint.inputs),
      joined_gradient_(joined_),
      top_(architecture.joint.layers.empty() ? 0 : most_rows, architecture.joint.outputs()) {
  for (const Stack& tower : architecture.towers) towers_.emplace_back(tower, most_rows);
}

std::vector<Operation> Network::operations() const {
  std::vector<size_t> views(towers_.size());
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
    tops.push_back(add({Operation::Kind::kZeroIfAbsent, {add_stack(towers_[v].stack(), inputs[v]), v}}));
  }
  add_stack(joint_.stack(), add({Operation::Kind::kConcatenate, tops}));
}

ConstWindow Network::forward(std::span<const Input> views, float dropout, Noise noise) {
  const size_t rows = views.front().values.rows();
  const Window joined = joined_.top(rows);
  for (size_t v = 0, first = 0; v < views.size(); ++v) {
    const Window output = joined.slice_columns(first, towers_[v].stack().outputs());
    towers_[v].forward(views[v].values, output, dropout, noise.with(v));
    batch::clear_absent(views[v], output);
    first += output.columns;
  }
  if (joint_.stack().layers.empty()) return joined;
  joint_.forward(joined, top_.top(rows), dropout, noise.with(views.size()));
  return top_.top(rows);
}

void Network::backward(std::span<const Input> views, Window output_gradient, GradientSum& gradient) {
  const size_t rows = output_gradient.rows;
  const ConstWindow joined = joined_.top(rows);
  Window joined_gradient = output_gradient;
  if (!joint_.stack().layers.empty()) {
    const bool needed =
        std::ranges::any_of(towers_, [](const StackPass& tower) { return !tower.stack().layers.empty(); });
    joined_gradient = joined_gradient_.top(rows);
    joint_.backward(joined, top_.top(rows), output_gradient, needed ? joined_gradient : Window(), gradient);
  }
  for (size_t v = 0, first = 0; v < views.size(); ++v) {
    const size_t width = towers_[v].stack().outputs();
    towers_[v].backward(views[v].values, joined.slice_columns(first, width),
                        joined_gradient.slice_columns(first, width), Window(), gradient);
    first += width;
  }
}

}  // namespace manywing
