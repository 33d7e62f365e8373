#pragma once

#include "trained/trained_model.h"
#include "training/training_data.h"

namespace manywing {

// Three checks of what a run needs against what it may take, each truer and slower than the one before. They refuse a
// run by the cause and its remedy.

/// Before anything goes through all rows. It knows only the shapes of the arrays.
void require_room_for_rows(const TrainedModel& model, const TrainingSplits& partition, const Collective& collective);

/// Once the schema is settled, and before the parameters are made. It takes sparse rows to be empty.
void require_room_for_model(const TrainedModel& model, const TrainingSplits& partition, const Collective& collective);

/// Before the rows are loaded. Their values are counted if that can matter. All ranks call it together.
/// `earlier_block_steps` are those of a run that is resumed.
RowBudget plan_memory(const TrainedModel& model, const TrainingSplits& partition,
                      std::optional<size_t> earlier_block_steps, Collective& collective);

}  // namespace manywing
