#pragma once

#include <mpi.h>

#include "parallel/collective.h"
#include "parallel/mpi/watchdog.h"

namespace manywing {

/// A Collective on its own duplicate of an MPI communicator.
class MpiCollective final : public Collective {
 public:
  using Collective::sum;

  /// A `stall_seconds` above 0 starts a watchdog, which needs MPI_THREAD_SERIALIZED.
  explicit MpiCollective(MPI_Comm communicator, double stall_seconds = 0);
  ~MpiCollective() override;
  MpiCollective(const MpiCollective&) = delete;
  MpiCollective& operator=(const MpiCollective&) = delete;

  size_t rank() const override { return rank_; }
  size_t size() const override { return size_; }
  size_t cores() const override { return std::max<size_t>(1, static_cast<size_t>(core_share_)); }
  double core_share() const override { return core_share_; }
  size_t ranks_on_host() const override { return ranks_on_host_; }
  size_t place_on_host() const override { return place_on_host_; }
  size_t team_size() const override { return team_size_; }
  void sum(std::span<float> values) override;
  void sum(std::span<std::int64_t> values) override;
  void maximum(std::span<float> values) override;
  void broadcast_bytes(Bytes& bytes, size_t from) override;
  void exchange(std::span<Bytes> outgoing, std::span<Bytes> incoming) override;
  void share_slices(std::span<float> values, std::span<const size_t> starts) override;
  void gather(std::span<const float> own, Floats& all) override { gather_among(communicator_, own, all); }

  std::unique_ptr<AsyncMessages> open_post(size_t channels) override;
  std::unique_ptr<HostTeam> form_team(size_t floats, size_t floats_for_each, bool of_all) override;

  /// Prints why, and ends every rank. For an error that the others know nothing of.
  [[noreturn]] void abort(const char* reason) const;

 private:
  class Call;
  class MpiPost;
  class MpiTeam;

  void run_and_wait(std::string_view what, const std::function<void()>& work) override;
  template <class T>
  void allreduce(std::span<T> values, MPI_Datatype type, MPI_Op operation, std::string_view what);
  void gather_among(MPI_Comm ranks, std::span<const float> own, Floats& all);
  /// As `share_slices`.
  void share_among(MPI_Comm ranks, std::span<float> values, std::span<const size_t> starts);
  void survey_host();
  void divide_host(MPI_Comm host);

  size_t rank_;
  size_t size_;
  Watchdog watchdog_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  MPI_Comm team_ = MPI_COMM_NULL;
  MPI_Comm across_teams_ = MPI_COMM_NULL;  ///< the ranks with the same place in each team
  double core_share_ = 1;
  size_t ranks_on_host_ = 1;
  size_t place_on_host_ = 0;
  size_t team_size_ = 1;
  // Kept between calls, so that a training step allocates nothing.
  std::vector<std::uint64_t> lengths_;
  std::vector<size_t> starts_;
  std::vector<int> counts_;
  std::vector<int> offsets_;
  std::vector<MPI_Request> requests_;
};

/// Zeroed memory that all ranks of `host` map, and which vanishes with the last of them. Pages cost nothing until they
/// are touched. Null on a rank that cannot map it, as when each is in a container of its own.
std::shared_ptr<float> share_memory(std::size_t floats, MPI_Comm host);

}  // namespace manywing
