#include "parallel/world.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "core/cores.h"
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

/// Each with a zero byte before it.
std::string arguments_of(pid_t process) {
  std::ifstream file(fmt::format("/proc/{}/cmdline", process));
  const std::string line(std::istreambuf_iterator<char>(file), {});
  return line.substr(std::min(line.size(), line.find('\0')));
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

bool is_launched_with_others() {
  const long ranks =
      number_in(number_in("OMPI_COMM_WORLD_RANK") >= 0 ? "OMPI_COMM_WORLD_SIZE" : "SLURM_STEP_NUM_TASKS");
  if (ranks < 2 || number_in("PMIX_RANK") < 0) return false;
  std::string parent;
  std::ifstream(fmt::format("/proc/{}/comm", ::getppid())) >> parent;
  const std::set<std::string> launchers{"mpirun", "mpiexec", "orterun", "orted", "prterun", "prted", "slurmstepd"};
  const bool is_wrapped = arguments_of(::getppid()).ends_with(arguments_of(::getpid()));  // As by `time`.
  return launchers.contains(parent) || is_wrapped;
}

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
