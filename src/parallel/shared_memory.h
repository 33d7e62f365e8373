#pragma once

#include <mpi.h>

#include <memory>

namespace manywing {

/// Zeroed memory that all ranks of `host` map, and which vanishes with the last of them. Pages cost nothing until they
/// are touched. Null on a rank that cannot map it, as when each is in a container of its own.
std::shared_ptr<float> share_memory(std::size_t floats, MPI_Comm host);

}  // namespace manywing
