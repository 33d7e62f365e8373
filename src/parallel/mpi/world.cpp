#include "parallel/mpi/world.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "parallel/cores.h"
#include "parallel/mpi/collective.h"
#include "parallel/mpi/launcher.h"

namespace manywing {
namespace {

/// Whether MPI is to be started.
bool offers_mpi(const std::optional<Launch>& launch) { return launch && launch->protocol != Launch::Protocol::kNone; }

/// 0 without one.
size_t launched_rank() {
  const auto launch = find_launch();
  return offers_mpi(launch) ? static_cast<size_t>(launch->rank) : 0;
}

const char* family_of_mpi(bool is_open_mpi) { return is_open_mpi ? "Open MPI" : "MPICH or a relative"; }

[[noreturn]] void refuse_unjoined(const Launch& launch) {
  if (launch.kind == Launch::Kind::kSlurm) {
    refuse(
        "Slurm started {} tasks (SLURM_STEP_NUM_TASKS), but MPI does not join them, so each would train alone in the "
        "same folder. Use srun --mpi={}, or mpirun.",
        launch.size, is_built_with_open_mpi() ? "pmix" : "pmi2");
  }
  refuse(
      "The launcher of {} started {} processes, but MPI does not join them, so each would train alone in the same "
      "folder. Use the mpirun of the MPI that manywing was built with, which is {}.",
      family_of_mpi(launch.kind == Launch::Kind::kOpenMpi), launch.size, family_of_mpi(is_built_with_open_mpi()));
}

/// Launching is slow on a busy machine, however short a stall in training is.
void watched(std::string_view what, double stall_seconds, const std::function<void()>& call) {
  constexpr double kLeast = 30;
  Watchdog watchdog(launched_rank(), stall_seconds > 0 ? std::max(stall_seconds, kLeast) : 0);
  const Watchdog::Wait wait(watchdog, what);
  call();
}

}  // namespace

bool is_first_process() { return launched_rank() == 0; }

bool is_launched_with_others() {
  const auto launch = find_launch();
  const auto own_protocol = is_built_with_open_mpi() ? Launch::Protocol::kPmix : Launch::Protocol::kPmi;
  return launch && launch->size > 1 && launch->protocol == own_protocol && is_started_by_launcher();
}

World::World(double stall_seconds) : started_mpi_(offers_mpi(find_launch())), stall_seconds_(stall_seconds) {
  const auto launch = find_launch();
  if (started_mpi_) {
    int provided = 0;
    struct sigaction on_hup {};  // MPI may load UCX, which takes this signal for itself.
    ::sigaction(SIGHUP, nullptr, &on_hup);
    watched("starting MPI", stall_seconds,
            [&] { MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided); });
    ::sigaction(SIGHUP, &on_hup, nullptr);
    collective_ =
        std::make_unique<MpiCollective>(MPI_COMM_WORLD, provided >= MPI_THREAD_SERIALIZED ? stall_seconds : 0);
  } else {
    collective_ = std::make_unique<SingleProcess>(usable_cores());
  }
  if (launch && launch->size > 1 && collective_->size() == 1) refuse_unjoined(*launch);
}

World::~World() {
  collective_.reset();
  if (started_mpi_) watched("ending MPI", stall_seconds_, MPI_Finalize);
}

bool World::runs_one_command() {
  // Files of the same name in different folders are different files.
  const std::string own = std::filesystem::current_path().string() + arguments_of(::getpid());
  std::string roots = own;
  collective_->broadcast(roots);
  std::array differs{own == roots ? 0.0F : 1.0F};
  collective_->maximum(differs);
  return differs[0] == 0;
}

void World::abort(int exit_code) const {
  if (started_mpi_) watched("aborting the job", stall_seconds_, [&] { MPI_Abort(MPI_COMM_WORLD, exit_code); });
  std::_Exit(exit_code);
}

}  // namespace manywing
