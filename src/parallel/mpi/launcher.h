#pragma once

#include <sys/types.h>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include "parallel/collective.h"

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

/// Whether a launcher has started this very command, perhaps through `time`, Apptainer or the like, and not a script.
bool is_started_by_launcher();

/// The mpirun or the daemon of it that this process descends from, unless Slurm stands between them. If that is a
/// daemon which mpirun has started on its own host, as MPICH's does, it gives both.
std::vector<pid_t> find_mpi_launchers();

/// Each with a zero byte before it.
std::string arguments_of(pid_t process);

// For a job whose MPI another library has started, as mpi4py does.

/// Whether the MPI that manywing was compiled with is Open MPI.
bool is_built_with_open_mpi();

/// What the loaded MPI says of itself.
std::string mpi_library_version();

/// The ranks of a communicator, given by its Fortran handle, which is a number in every MPI.
std::unique_ptr<Collective> join_communicator(int handle);

}  // namespace manywing
