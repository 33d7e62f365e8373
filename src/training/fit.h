#pragma once

#include "training/loop.h"

namespace manywing {

/// Trains `model` on the data from `progress` on. It needs no folder, and with a SingleProcess no MPI. Every rank gets
/// the same model, or nothing if an observer stopped the training.
std::optional<TrainedModel> fit(TrainedModel model, Progress progress, const TrainingSplits& data,
                                Collective& collective, const Observers& observers);

/// Fits the threshold of each multilabel task on the validation rows, joined by training rows where those are too few.
/// Every rank's model gets the same.
void fit_thresholds(const Context& context);

}  // namespace manywing
