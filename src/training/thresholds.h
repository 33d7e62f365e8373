#pragma once

#include "training/stage.h"

namespace manywing {

/// Fits the threshold of each multilabel task on the validation rows, joined by training rows where those are too few.
/// Every rank's model gets the same.
void fit_thresholds(const Context& context);

}  // namespace manywing
