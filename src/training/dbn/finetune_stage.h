#pragma once

#include "training/stage.h"

namespace manywing {

/// Step C, by the method that `finetune.optimizer` names.
std::unique_ptr<Stage> make_finetune_stage(const Context& context);

}  // namespace manywing
