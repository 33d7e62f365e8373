#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace manywing {

/// What mpirun, mpiexec or srun has told this process.
struct Launch {
  enum class Kind { kOpenMpi, kHydra, kSlurm };
  /// How MPI would find the other ranks.
  enum class Protocol { kNone, kPmi, kPmix };

  Kind kind;
  Protocol protocol;
  long rank;
  long size;  ///< below 1 if it does not say
};

/// From the innermost launcher. Nothing without one, and for a command typed into the shell of `srun --pty`.
std::optional<Launch> find_launch();

/// Whether a launcher has started this very command, perhaps through a wrapper such as `time`, and not a script.
bool is_started_by_launcher();

/// The mpirun or the daemon of it that this process descends from, unless Slurm stands between them. If that is a
/// daemon which mpirun has started on its own host, as MPICH's does, it gives both.
std::vector<pid_t> find_mpi_launchers();

/// Each with a zero byte before it.
std::string arguments_of(pid_t process);

}  // namespace manywing
