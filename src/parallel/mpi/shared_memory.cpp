#include <sys/shm.h>

#include <random>

#include "parallel/mpi/collective.h"

namespace manywing {

// A System V segment, unlike an MPI window, is not bounded by /dev/shm (64 MB in a Docker container), leaves no file
// behind after a kill, and can be let go by one rank alone while an error unwinds.
std::shared_ptr<float> share_memory(std::size_t floats, MPI_Comm host) {
  constexpr std::size_t kHeader = 64;
  const auto attach = [](std::int64_t id) {
    void* address = ::shmat(static_cast<int>(id), nullptr, 0);
    return reinterpret_cast<std::intptr_t>(address) == -1 ? nullptr : std::shared_ptr<void>(address, ::shmdt);
  };
  int rank = 0;
  MPI_Comm_rank(host, &rank);
  std::shared_ptr<void> segment;
  std::array<std::int64_t, 2> ticket{-1, std::random_device()() + std::int64_t{1}};
  auto& [id, mark] = ticket;
  if (rank == 0) {
    id = ::shmget(IPC_PRIVATE, kHeader + floats * sizeof(float), IPC_CREAT | SHM_NORESERVE | 0600);
    segment = attach(id);
    ::shmctl(static_cast<int>(id), IPC_RMID, nullptr);  // Linux still lets others attach.
    if (segment) *static_cast<std::int64_t*>(segment.get()) = mark;
  }
  MPI_Bcast(ticket.data(), ticket.size(), MPI_INT64_T, 0, host);
  if (rank != 0) segment = attach(id);
  // In another IPC namespace the same number names another segment.
  if (!segment || *static_cast<const std::int64_t*>(segment.get()) != mark) return nullptr;
  return {segment, static_cast<float*>(segment.get()) + kHeader / sizeof(float)};
}

}  // namespace manywing
