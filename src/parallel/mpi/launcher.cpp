#include "parallel/mpi/launcher.h"
#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include "parallel/mpi/collective.h"

namespace manywing {
namespace {

constexpr std::string_view kSlurmDaemon = "slurmstepd";
/// Those of Open MPI 4, of Open MPI 5, and of MPICH and its descendants.
constexpr std::array<std::string_view, 9> kMpiLaunchers{
    "mpirun", "mpiexec", "orterun", "orted", "prterun", "prted", "mpiexec.hydra", "hydra_pmi_proxy", "pmi_proxy"};

/// -1 if it is not set.
long number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? -1 : std::strtol(text, nullptr, 10);
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

std::string name_of_process(pid_t process) {
  std::string name;
  std::ifstream(fmt::format("/proc/{}/comm", process)) >> name;
  return name;
}

/// 0 for the first process, and for one that has gone.
pid_t parent_of(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string word; status >> word;) {
    if (pid_t parent = 0; word == "PPid:" && status >> parent) return parent;
  }
  return 0;
}

bool is_mpi_launcher(pid_t process) { return std::ranges::count(kMpiLaunchers, name_of_process(process)) > 0; }

/// The parent that Apptainer and Singularity give a container's command. It has a title in place of its arguments.
bool is_container_runtime(pid_t process) {
  constexpr std::array<std::string_view, 4> kNames{"starter", "starter-suid", "apptainer", "singularity"};
  std::string title;
  std::getline(std::ifstream(fmt::format("/proc/{}/cmdline", process)), title, '\0');
  return title.starts_with("Apptainer runtime parent") || title.starts_with("Singularity runtime parent") ||
         std::ranges::count(kNames, name_of_process(process)) > 0;
}

Launch::Protocol offered_protocol() {
  if (is_set("PMIX_RANK")) return Launch::Protocol::kPmix;
  return is_set("PMI_RANK") ? Launch::Protocol::kPmi : Launch::Protocol::kNone;
}

/// The shell of `srun --pty` is the first task of a step, and hands that step's variables to every command.
bool is_in_slurms_shell() {
  if (is_started_by_launcher() || number_in("SLURM_PROCID") > 0) return false;
  // With a protocol, this may also be the first of several tasks that each run a script. Those have no terminal.
  return offered_protocol() == Launch::Protocol::kNone || (is_set("SLURM_PTY_PORT") && std::ifstream("/dev/tty"));
}

}  // namespace

std::optional<Launch> find_launch() {
  using enum Launch::Kind;
  using enum Launch::Protocol;
  // mpirun inside a job step inherits that step's variables, which then say nothing about its ranks.
  if (is_set("OMPI_COMM_WORLD_RANK"))
    return Launch{kOpenMpi, kPmix, number_in("OMPI_COMM_WORLD_RANK"), number_in("OMPI_COMM_WORLD_SIZE")};
  const bool is_in_step = is_set("SLURM_STEP_NUM_TASKS");
  if (is_set("PMI_RANK") && (is_set("MPI_LOCALNRANKS") || !is_in_step))
    return Launch{kHydra, kPmi, number_in("PMI_RANK"), number_in("PMI_SIZE")};
  if (is_in_slurms_shell() || (!is_in_step && !is_set("PMIX_RANK"))) return std::nullopt;
  const long rank = number_in(is_set("PMIX_RANK") ? "PMIX_RANK" : is_set("PMI_RANK") ? "PMI_RANK" : "SLURM_PROCID");
  return Launch{kSlurm, offered_protocol(), std::max(rank, 0L), number_in("SLURM_STEP_NUM_TASKS")};
}

bool is_started_by_launcher() {
  const std::string own = arguments_of(::getpid());
  const auto is_wrapper = [&](pid_t process) {
    if (is_container_runtime(process)) return true;
    return !own.empty() && arguments_of(process).ends_with(own) && !is_mpi_launcher(process);
  };
  pid_t outermost = ::getpid();
  while (is_wrapper(parent_of(outermost))) outermost = parent_of(outermost);
  const pid_t parent = parent_of(outermost);
  // Many clusters hide the processes of other users, and Slurm's daemon is root's.
  return is_mpi_launcher(parent) || name_of_process(parent) == kSlurmDaemon || outermost == number_in("SLURM_TASK_PID");
}

std::vector<pid_t> find_mpi_launchers() {
  pid_t process = ::getppid();
  while (process > 0 && !is_mpi_launcher(process) && name_of_process(process) != kSlurmDaemon)
    process = parent_of(process);
  std::vector<pid_t> launchers;
  for (; is_mpi_launcher(process); process = parent_of(process)) launchers.push_back(process);
  return launchers;
}

std::string arguments_of(pid_t process) {
  std::ifstream file(fmt::format("/proc/{}/cmdline", process));
  const std::string line(std::istreambuf_iterator<char>(file), {});
  return line.substr(std::min(line.size(), line.find('\0')));
}

bool is_built_with_open_mpi() {
#ifdef OPEN_MPI
  return true;
#else
  return false;
#endif
}

std::string mpi_library_version() {
  std::array<char, 8192> text{};  // The most of any MPI, since the loaded one may not be that of our header.
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

std::unique_ptr<Collective> join_communicator(int handle) {
  return std::make_unique<MpiCollective>(MPI_Comm_f2c(handle));
}

}  // namespace manywing
