#pragma once

#include "models/network/network.h"
#include "training/stage.h"

namespace manywing {

// The shard as it looks from above some layers that do not change during a stage. It is computed once, and kept where
// the shard is.

/// The output of one view's `layers`, with the view's mask. With no layers, the view itself.
SharedRows output_of(const Stack& layers, const SharedRows& view, Collective& collective);

/// The output of a whole architecture.
SharedRows output_of(const Architecture& architecture, std::span<const SharedRows> views, Collective& collective);

}  // namespace manywing
