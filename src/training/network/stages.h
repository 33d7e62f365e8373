#pragma once

#include "training/stage.h"

namespace manywing {

/// Step A: the RBMs at `depth` of the views with these indices, side by side on the same batches.
std::unique_ptr<Stage> make_view_stage(const Context& context, const std::vector<size_t>& views, size_t depth);
/// Step B: the joint RBM at `depth`.
std::unique_ptr<Stage> make_joint_stage(const Context& context, size_t depth);
/// Step C, by the method that `finetune.optimizer` names.
std::unique_ptr<Stage> make_finetune_stage(const Context& context);

}  // namespace manywing
