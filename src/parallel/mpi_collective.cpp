#include "parallel/mpi_collective.h"

#include <chrono>
#include <thread>

#include "kernels/processor.h"

namespace manywing {
namespace {

/// Calls `send(pointer, count)` on pieces whose length fits MPI's int.
template <class T, class Send>
void in_pieces(std::span<T> values, const Send& send) {
  constexpr size_t kPiece = size_t{1} << 28;
  for (size_t first = 0; first < values.size(); first += kPiece) {
    send(values.data() + first, static_cast<int>(std::min(kPiece, values.size() - first)));
  }
}

/// Each core that this rank may use counts in equal parts for all the ranks of the host that may use it.
size_t share_of_cores(MPI_Comm communicator) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  const std::vector<int> mine = allowed_cores();
  int slots = mine.back() + 1;
  MPI_Allreduce(MPI_IN_PLACE, &slots, 1, MPI_INT, MPI_MAX, host);
  std::vector<int> users(static_cast<size_t>(slots));
  for (const int core : mine) users[core] = 1;
  MPI_Allreduce(MPI_IN_PLACE, users.data(), slots, MPI_INT, MPI_SUM, host);
  MPI_Comm_free(&host);
  double share = 1e-6;
  for (const int core : mine) share += 1.0 / users[core];
  return std::max<size_t>(1, static_cast<size_t>(share));
}

}  // namespace

MpiCollective::MpiCollective(MPI_Comm communicator) {
  MPI_Comm_dup(communicator, &communicator_);
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  int number = 0;
  MPI_Comm_rank(communicator_, &number);
  rank_ = static_cast<size_t>(number);
  MPI_Comm_size(communicator_, &number);
  size_ = static_cast<size_t>(number);
  cores_ = share_of_cores(communicator_);
}

MpiCollective::~MpiCollective() { MPI_Comm_free(&communicator_); }

template <class T>
void MpiCollective::allreduce(std::span<T> values, MPI_Datatype type, MPI_Op operation) {
  if (size_ == 1) return;
  in_pieces(values,
            [&](T* piece, int count) { MPI_Allreduce(MPI_IN_PLACE, piece, count, type, operation, communicator_); });
}

void MpiCollective::sum(std::span<float> values) { allreduce(values, MPI_FLOAT, MPI_SUM); }

void MpiCollective::sum(std::span<std::int64_t> values) { allreduce(values, MPI_INT64_T, MPI_SUM); }

void MpiCollective::maximum(std::span<float> values) { allreduce(values, MPI_FLOAT, MPI_MAX); }

void MpiCollective::broadcast(Bytes& bytes, size_t from) {
  const auto root = static_cast<int>(from);
  std::uint64_t length = bytes.size();
  MPI_Bcast(&length, 1, MPI_UINT64_T, root, communicator_);
  bytes.resize(length);
  in_pieces(std::span(bytes), [&](char* piece, int count) { MPI_Bcast(piece, count, MPI_BYTE, root, communicator_); });
}

std::vector<Bytes> MpiCollective::exchange(std::vector<Bytes> outgoing) {
  std::vector<std::uint64_t> lengths(size_);
  for (size_t peer = 0; peer < size_; ++peer) lengths[peer] = outgoing[peer].size();
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, lengths.data(), 1, MPI_UINT64_T, communicator_);

  std::vector<Bytes> incoming(size_);
  std::vector<MPI_Request> requests;
  incoming[rank_] = std::move(outgoing[rank_]);
  for (size_t peer = 0; peer < size_; ++peer) {
    if (peer == rank_) continue;
    incoming[peer].resize(lengths[peer]);
    in_pieces(std::span(incoming[peer]), [&](char* piece, int count) {
      MPI_Irecv(piece, count, MPI_BYTE, static_cast<int>(peer), 0, communicator_, &requests.emplace_back());
    });
    in_pieces(std::span(outgoing[peer]), [&](char* piece, int count) {
      MPI_Isend(piece, count, MPI_BYTE, static_cast<int>(peer), 0, communicator_, &requests.emplace_back());
    });
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  return incoming;
}

void MpiCollective::run_and_wait(std::string_view /*what*/, const std::function<void()>& work) {
  using std::chrono::microseconds;
  work();
  // MPI's own waiting spins, which would take a core from the rank that is still working.
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(communicator_, &request);
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    const auto waited = std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start);
    if (waited > microseconds(200)) std::this_thread::sleep_for(std::min(waited / 16, microseconds(5000)));
  }
}

}  // namespace manywing
