#pragma once

#include <mpi.h>

#include "core/collective.h"

namespace manywing {

/// A Collective on its own duplicate of an MPI communicator.
class MpiCollective final : public Collective {
 public:
  using Collective::broadcast;
  using Collective::sum;

  explicit MpiCollective(MPI_Comm communicator);
  ~MpiCollective() override;
  MpiCollective(const MpiCollective&) = delete;
  MpiCollective& operator=(const MpiCollective&) = delete;

  size_t rank() const override { return rank_; }
  size_t size() const override { return size_; }
  void sum(std::span<float> values) override;
  void sum(std::span<std::int64_t> values) override;
  void maximum(std::span<float> values) override;
  void broadcast(Bytes& bytes, size_t from) override;
  std::vector<Bytes> exchange(std::vector<Bytes> outgoing) override;
  size_t cores() const override { return cores_; }

 private:
  void run_and_wait(std::string_view what, const std::function<void()>& work) override;
  template <class T>
  void allreduce(std::span<T> values, MPI_Datatype type, MPI_Op operation);

  MPI_Comm communicator_ = MPI_COMM_NULL;
  size_t rank_ = 0;
  size_t size_ = 1;
  size_t cores_ = 1;
};

}  // namespace manywing
