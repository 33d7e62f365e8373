#pragma once

#include "training/memory/check.h"

namespace manywing {

/// Before training, refuses a job that has no room for its imputer, or if it `evaluates`, for that. Neither can be
/// built without a trained model, so these are estimates from their rows. All ranks call it together.
void require_room_after_training(const TrainedModel& model, const TrainingSplits& splits, bool evaluates,
                                 Collective& collective);

/// Gives the model an imputer, if its settings ask for one. All ranks call it together.
void add_imputer(TrainedModel& model, const TrainingSplits& splits, Collective& collective);

/// Lets the model know its training rows again, if it drew its test rows from among them. All ranks call it together.
void add_row_marks(TrainedModel& model, const TrainingSplits& splits, Collective& collective);

}  // namespace manywing
