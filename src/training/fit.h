#pragma once

#include "training/loop.h"

namespace manywing {

/// Trains `model` on the data from `progress` on. It needs no folder, and with a SingleProcess no MPI. Every rank gets
/// the same model, or nothing if an observer stopped the training.
std::optional<TrainedModel> fit(TrainedModel model, Progress progress, const TrainingSplits& data,
                                Collective& collective, const Observers& observers);

/// Calibrates the heads, and fits the threshold of each multilabel task, on the validation rows or out of fold.
/// Training rows join those for a threshold if they are too few. Every rank's model gets the same.
void fit_decisions(const Context& context);

}  // namespace manywing
