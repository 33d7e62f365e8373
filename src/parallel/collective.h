#pragma once

#include <memory>
#include <stdexcept>

#include "core/bytes.h"
#include "core/exact_sum.h"

namespace manywing {

/// Messages among some ranks that travel while those compute. Each belongs to a numbered channel, and its memory must
/// be left alone until that channel has been waited for.
class AsyncMessages {
 public:
  virtual ~AsyncMessages() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;
  virtual void send(std::size_t channel, std::size_t to, std::span<const std::byte> message) = 0;
  virtual void receive(std::size_t channel, std::size_t from, std::span<std::byte> message) = 0;
  /// Messages move only during calls. This one does not wait.
  virtual void advance() = 0;
  virtual void wait(std::size_t channel) = 0;
};

/// Ranks of one host that share a block of memory. All teams of a job have the same size.
class HostTeam {
 public:
  virtual ~HostTeam() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;
  /// Starts as zeros, on a cache line.
  virtual std::span<float> memory() = 0;

  /// Waits for the whole team, after which each rank sees what the others wrote. Returns the sum of their `count`.
  virtual std::size_t meet(std::size_t count) = 0;
  /// Runs work that may wait for the team's other ranks through their memory, as one wait that can stall.
  virtual void work_beside_others(const std::function<void()>& work) { work(); }
  /// Sums over the ranks that have this rank's place in every team.
  virtual void sum_over_teams(std::span<float> values) = 0;
  /// Among those same ranks.
  virtual std::unique_ptr<AsyncMessages> open_post(std::size_t channels) = 0;
  /// As Collective::gather, among the team.
  virtual void gather(std::span<const float> own, Floats& all) = 0;
  /// Gives back the memory after the first `floats`, which no rank may use any more.
  virtual void shrink(std::size_t floats) = 0;
};

/// What `Collective::together` throws on all ranks for a std::bad_alloc on any.
class OutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// All work across ranks. Every rank must make the same calls in the same order, also one that holds no rows.
class Collective {
 public:
  virtual ~Collective() = default;

  virtual size_t rank() const = 0;
  virtual size_t size() const = 0;
  bool is_root() const { return rank() == 0; }
  /// How many cores this rank has to itself; at least 1.
  virtual size_t cores() const = 0;
  /// The same unrounded, and below 1 where ranks fight for cores.
  virtual double core_share() const { return static_cast<double>(cores()); }
  virtual size_t ranks_on_host() const = 0;
  /// How many of those have a lower rank.
  virtual size_t place_on_host() const { return 0; }
  /// How many ranks each team would have. That is fewer than a host has, if the hosts have different numbers.
  virtual size_t team_size() const { return 1; }

  /// Each replaces `values`, on every rank, by its element-wise result over the ranks.
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<std::int64_t> values) = 0;
  virtual void maximum(std::span<float> values) = 0;
  void sum(std::span<ExactSum> sums);
  /// Of all ranks' numbers.
  size_t largest(size_t own);

  /// Gives every rank the bytes of rank `from`.
  virtual void broadcast_bytes(Bytes& bytes, size_t from) = 0;
  /// Gives every rank the root's value, which is of any type that `pack` takes.
  template <class T>
  void broadcast(T& value) {
    Bytes bytes;
    if (is_root()) pack(bytes, value);
    broadcast_bytes(bytes, 0);
    if (!is_root()) value = Unpacker(bytes).take<T>();
  }
  /// Gives every rank the root's values, in place. The sizes must agree already.
  void broadcast_values(std::span<float> values);

  /// Sends `outgoing[r]` to rank r, and fills `incoming[r]` with what rank r sent here. Both keep their memory for the
  /// next call, but what `outgoing` held is lost.
  virtual void exchange(std::span<Bytes> outgoing, std::span<Bytes> incoming) = 0;
  /// Gives every rank the values [starts[r], starts[r + 1]) of each rank r.
  virtual void share_slices(std::span<float> values, std::span<const size_t> starts) = 0;
  /// Gives every rank the words of all ranks, one rank after another. Their numbers may differ.
  virtual void gather(std::span<const float> own, Floats& all) = 0;
  /// Among all ranks. Null if this collective has no such messages.
  virtual std::unique_ptr<AsyncMessages> open_post(size_t /*channels*/) { return nullptr; }
  /// Joins the ranks of each host into teams, whose memory has `floats` and then `floats_for_each` rank. Null on all
  /// ranks if teams would have one rank, if the memory cannot be had, or if `of_all` and one team cannot hold all.
  virtual std::unique_ptr<HostTeam> form_team(size_t /*floats*/, size_t /*floats_for_each*/, bool /*of_all*/) {
    return nullptr;
  }

  /// Seconds that this rank has spent since the last call, outside `together`.
  struct Clock {
    double in_messages = 0;  ///< with any waiting for their senders
    double at_meetings = 0;  ///< of its team
  };
  Clock take_clock() { return std::exchange(clock_, {}); }

  /// Runs `work`, which may be slow or fail but must not use this object, and waits for all ranks without spinning.
  /// If it throws on any rank, every rank throws the error of the first such rank. `what` describes the work.
  void together(std::string_view what, const std::function<void()>& work);
  /// As `together`, with work for the root alone.
  void on_root(std::string_view what, const std::function<void()>& work);
  /// As `on_root`, and gives every rank what `work` returned.
  template <class Work>
  auto from_root(std::string_view what, const Work& work) {
    decltype(work()) result{};
    on_root(what, [&] { result = work(); });
    broadcast(result);
    return result;
  }
  /// Whether the last `together` threw. If so, all ranks are leaving with the same error and one may speak for them.
  bool failed_together() const { return failed_together_; }

 protected:
  Clock& clock() { return clock_; }
  /// Runs `work`, which does not throw, and returns when all ranks have.
  virtual void run_and_wait(std::string_view what, const std::function<void()>& work) = 0;

 private:
  bool failed_together_ = false;
  Clock clock_;
};

/// The collective of a program that runs alone.
class SingleProcess : public Collective {
 public:
  using Collective::sum;

  explicit SingleProcess(size_t cores = 1) : cores_(cores) {}

  size_t rank() const override { return 0; }
  size_t size() const override { return 1; }
  size_t cores() const override { return cores_; }
  size_t ranks_on_host() const override { return 1; }
  void sum(std::span<float> /*values*/) override {}
  void sum(std::span<std::int64_t> /*values*/) override {}
  void maximum(std::span<float> /*values*/) override {}
  void broadcast_bytes(Bytes& /*bytes*/, size_t /*from*/) override {}
  void exchange(std::span<Bytes> outgoing, std::span<Bytes> incoming) override { incoming[0].swap(outgoing[0]); }
  void share_slices(std::span<float> /*values*/, std::span<const size_t> /*starts*/) override {}
  void gather(std::span<const float> own, Floats& all) override { all.assign(own.begin(), own.end()); }

 private:
  void run_and_wait(std::string_view /*what*/, const std::function<void()>& work) override { work(); }

  size_t cores_;
};

}  // namespace manywing
