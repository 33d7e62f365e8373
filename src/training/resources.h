#pragma once

#include "training/observer.h"

namespace manywing {

/// How many members this rank trains, if they train apart.
inline size_t own_members(const Settings& settings, const Collective& collective) {
  return (settings.members + collective.size() - 1 - collective.rank()) / collective.size();
}

/// The threads that this rank could use for its `rows` of a step. `allowed` is what the environment gives OpenBLAS.
size_t useful_threads(const TrainedModel& model, size_t rows, size_t allowed, const Collective& collective);
/// The fewest of any rank.
size_t choose_threads(const TrainedModel& model, const RowAssignment& assignment, size_t allowed,
                      Collective& collective);

/// If any rank has fewer cores than threads.
std::optional<std::string> crowding_warning(size_t threads, Collective& collective);

/// What multiplies in a step: the tiles, unless MANYWING_KERNELS asks for OpenBLAS on the root or `record` says that
/// the run has used it. The choice is noted there, because their last bits differ.
Engine choose_engine(const TrainedModel& model, Record& record, Collective& collective);

/// Gives the model its rank's GPU, if the settings ask for one.
GpuUse choose_gpu(TrainedModel& model, Collective& collective);

}  // namespace manywing
