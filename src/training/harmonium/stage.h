#pragma once

#include "training/stage.h"

namespace manywing {

/// Trains a harmonium from its starting values: minibatch steps on the wings, alternating with a new classifier after
/// each epoch. The objective is the mean over the rows of (CD + c2 hinge) + c1 |V|^2 / 2.
std::unique_ptr<Stage> make_harmonium_stage(const Context& context, double c1, double c2);

}  // namespace manywing
