#pragma once

#include "training/observer.h"

namespace manywing {

/// The threads that this rank could use for its `rows` of a step. `allowed` is what the environment gives OpenBLAS.
size_t useful_threads(const TrainedModel& model, size_t rows, size_t allowed, const Collective& collective);
/// The fewest of any rank.
size_t choose_threads(const TrainedModel& model, const RowAssignment& assignment, size_t allowed,
                      Collective& collective);

/// If any rank has fewer cores than threads.
std::optional<std::string> crowding_warning(size_t threads, Collective& collective);

/// What multiplies in a step, on so many rows at a time. Between OpenBLAS and the tiles the root decides by measuring,
/// and notes its choice in `record`, because their last bits differ. A record that has a choice keeps it.
Engine choose_engine(const TrainedModel& model, size_t rows, Record& record, Collective& collective);
/// Whether that choice may call OpenBLAS.
bool times_the_engines(const TrainedModel& model, size_t rows);

}  // namespace manywing
