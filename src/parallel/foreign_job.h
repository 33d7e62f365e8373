#pragma once

#include <memory>
#include <string>

#include "core/collective.h"

namespace manywing {

// For a job whose MPI another library has started, as mpi4py does.

/// Whether the MPI that manywing was compiled with is Open MPI.
bool is_built_with_open_mpi();

/// What the loaded MPI says of itself.
std::string mpi_library_version();

/// The ranks of a communicator, given by its Fortran handle, which is a number in every MPI.
std::unique_ptr<Collective> join_communicator(int handle);

}  // namespace manywing
