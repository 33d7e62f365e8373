#include "parallel/world.h"

#include <cstdlib>

#include "kernels/processor.h"
#include "parallel/mpi_collective.h"

namespace manywing {
namespace {

long number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? -1 : std::strtol(text, nullptr, 10);
}

/// -1 without a launcher.
long launched_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (number_in(variable) >= 0) return number_in(variable);
  }
  return -1;
}

/// Launching is slow on a busy machine, however short a stall in training is.
void watched(std::string_view what, double stall_seconds, const std::function<void()>& call) {
  constexpr double kLeast = 30;
  Watchdog watchdog(static_cast<size_t>(launched_rank()), stall_seconds > 0 ? std::max(stall_seconds, kLeast) : 0);
  const Watchdog::Wait wait(watchdog, what);
  call();
}

}  // namespace

bool is_first_process() { return launched_rank() <= 0; }

World::World(double stall_seconds) : started_mpi_(launched_rank() >= 0), stall_seconds_(stall_seconds) {
  if (started_mpi_) {
    int provided = 0;
    watched("starting MPI", stall_seconds,
            [&] { MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided); });
    collective_ =
        std::make_unique<MpiCollective>(MPI_COMM_WORLD, provided >= MPI_THREAD_SERIALIZED ? stall_seconds : 0);
  } else {
    collective_ = std::make_unique<SingleProcess>(allowed_cores().size());
  }
  // mpirun inside a job step inherits that step's variables, which then say nothing about its ranks.
  const long tasks = number_in("OMPI_COMM_WORLD_RANK") >= 0 ? 1 : number_in("SLURM_STEP_NUM_TASKS");
  if (tasks > 1 && collective_->size() == 1) {
    refuse(
        "Slurm started {} tasks (SLURM_STEP_NUM_TASKS), but MPI does not join them, so each would train alone in the "
        "same folder. Use srun --mpi=pmix, or mpirun.",
        tasks);
  }
}

World::~World() {
  collective_.reset();
  if (started_mpi_) watched("ending MPI", stall_seconds_, MPI_Finalize);
}

void World::abort(int exit_code) const {
  if (started_mpi_) watched("aborting the job", stall_seconds_, [&] { MPI_Abort(MPI_COMM_WORLD, exit_code); });
  std::_Exit(exit_code);
}

}  // namespace manywing
