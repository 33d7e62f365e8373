#pragma once

#include <deque>

#include "models/network.h"

namespace manywing {

/// The shard as it looks from above some layers that do not change during a stage, computed once.
class LowerOutputs {
 public:
  /// The output of one view's `layers`, with the view's mask. With no layers, the view itself.
  Input through(const Stack& layers, const Input& view);
  /// The output of a whole architecture.
  Input through(const Architecture& architecture, std::span<const Input> views);

 private:
  std::deque<Matrix> outputs_;
};

}  // namespace manywing
