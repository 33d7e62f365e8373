#pragma once

#include "training/loop.h"
#include "training/memory/limits.h"

namespace manywing {

// Checks of what a run needs against what it may take, each truer and slower than the one before. They refuse a run by
// the cause and its remedy. Only the rows and the parameters are estimated: what a stage takes is counted.

/// Before anything goes through all rows. It knows only the shapes of the arrays.
void require_room_for_rows(const TrainedModel& model, const TrainingSplits& splits, const Collective& collective);

/// Once the schema is settled, and before the parameters are made. It takes sparse rows to be empty.
void require_room_for_model(const TrainedModel& model, const TrainingSplits& splits, const Collective& collective);

/// Before the rows are loaded. Their values are counted if that can matter. All ranks call it together.
/// `earlier_block_steps` are those of a run that is resumed.
RowBudget plan_memory(const TrainedModel& model, const TrainingSplits& splits,
                      std::optional<size_t> earlier_block_steps, Collective& collective);

/// Before the first step. The first rank of each host builds each stage that lies ahead of `record`, by itself, and
/// drops it again. The others would take as much. All ranks call it together.
void require_room_for_stages(const Context& context, const Plan& plan, const Record& record, const RowBudget& budget,
                             const Validator& validator);

/// What the program takes beside any work: stacks, the buffer of OpenBLAS, and the layers' outputs for a block of rows.
Needs standing_needs(const TrainedModel& model, const Collective& collective, bool calls_blas);
/// What it takes to read the arrays that have no blocks of rows.
Need whole_arrays_of(const TrainedModel& model, const TrainingSplits& splits);
/// What it takes to fit the SVM of a harmonium or a topic model.
Need classifier_need(const TrainedModel& model, double training_rows);
double parameter_bytes(const TrainedModel& model);
/// The rows of the validation split and of the test split.
HeldOut held_out_by(const TrainingSplits& splits);

}  // namespace manywing
