#include "parallel/foreign_job.h"

#include <array>

#include "parallel/mpi_collective.h"

namespace manywing {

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
