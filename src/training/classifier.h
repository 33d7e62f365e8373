#pragma once

#include "training/stage.h"

namespace manywing {

/// Sets the weight of the only task's head to the SVM of `c1` and `c2` on the topics of all training rows, of which
/// `topics_of(block)` gives this rank's. They are small, so the root gathers them, solves, and broadcasts the result.
/// On the root it returns the sum of the rows' hinge losses.
double fit_classifier(const Context& context, double c1, double c2, const std::function<Matrix(size_t)>& topics_of);

/// Adds a stage for each pair of C1 and C2. The validation rows choose among their last epochs.
void add_candidates(const HarmoniumSettings& search, const std::function<StagePlan(double, double)>& plan_stage,
                    Plan& plan);

}  // namespace manywing
