#pragma once

#include "training/stage.h"

namespace manywing {

/// Step A: the RBMs at `depth` of the views with these indices, side by side on the same batches.
std::unique_ptr<Stage> make_view_stage(const Context& context, const std::vector<size_t>& views, size_t depth);
/// Step B: the joint RBM at `depth`.
std::unique_ptr<Stage> make_joint_stage(const Context& context, size_t depth);
/// Step C, by the method that `finetune.optimizer` names.
std::unique_ptr<Stage> make_finetune_stage(const Context& context);
/// Step C for members that train apart.
std::unique_ptr<Stage> make_members_stage(const Context& context);

/// Fits the bins of each view that has none yet, on a sample of all ranks' training rows.
void fit_view_bins(const Context& context);

/// Before training, a direct path gets its components and the views' weights, and lets only the learnt part through.
void start_direct_path(const Context& context);
/// After training, it gets its stand-ins and its blend.
void finish_direct_path(const Context& context);

}  // namespace manywing
