#pragma once

#include <deque>

#include "models/network.h"

namespace manywing {

/// The shard as it looks from above some layers that do not change during a stage, computed once.
class LowerOutputs {
 public:
  /// The output of one view's `layers`, with the view's mask. With no layers, the view itself.
  Input through(const Stack& layers, const Input& view) {
    if (layers.layers.empty()) return view;
    return {through(Architecture::of(layers), {&view, 1}).values, view.present};
  }

  /// The output of a whole architecture.
  Input through(const Architecture& architecture, std::span<const Input> views) {
    BlockEncoder encoder([&] { return std::make_unique<Network>(architecture, kEncodingBlock); });
    return {outputs_.emplace_back(encoder.encode(views)).window(), {}};
  }

 private:
  std::deque<Matrix> outputs_;
};

}  // namespace manywing
