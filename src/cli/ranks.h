#pragma once

#include "parallel/mpi/world.h"
#include "parallel/shared_work.h"

namespace manywing {

/// Returns the exit code of `work`. Of an error that all ranks know, only the first tells. Any other ends the job.
int run_on_ranks(World& world, const std::function<int()>& work);

/// For a verb that one process can do alone. Where a launcher has started the same command on several ranks, they share
/// it.
int run_shared(const std::function<int(const SharedWork&)>& verb);

}  // namespace manywing
