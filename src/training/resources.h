#pragma once

#include "training/observer.h"

namespace manywing {

/// The threads of a rank in a step, the same on all ranks. `allowed` is what the environment gives OpenBLAS.
size_t choose_threads(const TrainedModel& model, const RowAssignment& assignment, size_t allowed,
                      Collective& collective);

/// What multiplies in a step, on so many rows at a time. Between OpenBLAS and the tiles the root decides by measuring,
/// and notes its choice in `record`, because their last bits differ. A record that has a choice keeps it.
Engine choose_engine(const TrainedModel& model, size_t rows, Record& record, Collective& collective);

}  // namespace manywing
