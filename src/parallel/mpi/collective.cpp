#include "parallel/mpi/collective.h"

#include <atomic>
#include <numeric>

#include "core/console.h"
#include "parallel/cores.h"
#include "parallel/system_memory.h"

namespace manywing {
namespace {

using Wait = Watchdog::Wait;

/// So many values fit MPI's int, also as bytes.
constexpr size_t kPiece = size_t{1} << 28;

/// Calls `send(pointer, count)` on pieces of up to that length.
template <class T, class Send>
void in_pieces(std::span<T> values, const Send& send) {
  for (size_t first = 0; first < values.size(); first += kPiece) {
    send(values.data() + first, static_cast<int>(std::min(kPiece, values.size() - first)));
  }
}

size_t ask(int (*question)(MPI_Comm, int*), MPI_Comm communicator) {
  int answer = 0;
  question(communicator, &answer);
  return static_cast<size_t>(answer);
}

/// Rounds in which every rank says whether it is still working. A round ends only if all ranks are alive.
class RollCall {
 public:
  explicit RollCall(MPI_Comm communicator) : communicator_(communicator) {}

  /// Joins a round unless one is open, and returns whether that has ended.
  bool answer(bool working) {
    if (request_ == MPI_REQUEST_NULL) {
      anyone_working_ = working ? 1 : 0;
      MPI_Iallreduce(MPI_IN_PLACE, &anyone_working_, 1, MPI_INT, MPI_MAX, communicator_, &request_);
    }
    // A collective advances only inside MPI calls, by one stage each.
    int ended = 0;
    for (int tries = 0; tries < 16 && ended == 0; ++tries) MPI_Test(&request_, &ended, MPI_STATUS_IGNORE);
    return ended != 0;
  }

  bool anyone_working() const { return anyone_working_ != 0; }

 private:
  MPI_Comm communicator_;
  MPI_Request request_ = MPI_REQUEST_NULL;
  int anyone_working_ = 0;
};

}  // namespace

/// The span of an MPI call, which is watched and timed.
class MpiCollective::Call {
 public:
  Call(MpiCollective& owner, std::string_view what, double Clock::*account = &Clock::in_messages)
      : wait_(owner.watchdog_, what), seconds_(&(owner.clock().*account)) {}
  ~Call() { *seconds_ += watch_.seconds(); }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

 private:
  Wait wait_;
  double* seconds_;
  Stopwatch watch_;
};

class MpiCollective::MpiPost final : public AsyncMessages {
 public:
  MpiPost(MpiCollective& owner, MPI_Comm ranks, size_t channels)
      : owner_(&owner),
        ranks_(ranks),
        rank_(ask(MPI_Comm_rank, ranks)),
        size_(ask(MPI_Comm_size, ranks)),
        requests_(channels) {
    for (std::vector<MPI_Request>& channel : requests_) channel.reserve(2 * size_);
  }

  size_t rank() const override { return rank_; }
  size_t size() const override { return size_; }

  void send(size_t channel, size_t to, std::span<const std::byte> message) override {
    const Call call(*owner_, kWhat);
    in_pieces(message, [&](const std::byte* piece, int count) {
      MPI_Isend(piece, count, MPI_BYTE, static_cast<int>(to), tag_of(channel), ranks_,
                &requests_[channel].emplace_back());
    });
  }

  void receive(size_t channel, size_t from, std::span<std::byte> message) override {
    const Call call(*owner_, kWhat);
    in_pieces(message, [&](std::byte* piece, int count) {
      MPI_Irecv(piece, count, MPI_BYTE, static_cast<int>(from), tag_of(channel), ranks_,
                &requests_[channel].emplace_back());
    });
  }

  void advance() override {
    const Call call(*owner_, kWhat);
    for (std::vector<MPI_Request>& channel : requests_) {
      int has_ended = 0;
      MPI_Testall(static_cast<int>(channel.size()), channel.data(), &has_ended, MPI_STATUSES_IGNORE);
    }
  }

  void wait(size_t channel) override {
    const Call call(*owner_, kWhat);
    MPI_Waitall(static_cast<int>(requests_[channel].size()), requests_[channel].data(), MPI_STATUSES_IGNORE);
    requests_[channel].clear();
  }

 private:
  static constexpr std::string_view kWhat = "summing the gradients";
  /// `exchange` has the tag 0.
  static int tag_of(size_t channel) { return static_cast<int>(channel) + 1; }

  MpiCollective* owner_;
  MPI_Comm ranks_;
  size_t rank_;
  size_t size_;
  std::vector<std::vector<MPI_Request>> requests_;  ///< by channel
};

class MpiCollective::MpiTeam final : public HostTeam {
 public:
  MpiTeam(MpiCollective& owner, std::shared_ptr<float> memory, size_t floats)
      : owner_(&owner),
        memory_(std::move(memory)),
        floats_(floats),
        rank_(ask(MPI_Comm_rank, owner.team_)),
        size_(ask(MPI_Comm_size, owner.team_)) {}

  size_t rank() const override { return rank_; }
  size_t size() const override { return size_; }
  std::span<float> memory() override { return {memory_.get(), floats_}; }

  size_t meet(size_t count) override {
    const Call call(*owner_, "meeting the ranks of its host", &Clock::at_meetings);
    std::uint64_t total = count;
    std::atomic_thread_fence(std::memory_order_release);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, owner_->team_);
    std::atomic_thread_fence(std::memory_order_acquire);
    return total;
  }

  void work_beside_others(const std::function<void()>& work) override {
    const Wait wait(owner_->watchdog_, "summing with the ranks of its host");
    work();
  }

  void sum_over_teams(std::span<float> values) override {
    const Call call(*owner_, "summing the gradients");
    in_pieces(values, [&](float* piece, int count) {
      MPI_Allreduce(MPI_IN_PLACE, piece, count, MPI_FLOAT, MPI_SUM, owner_->across_teams_);
    });
  }

  std::unique_ptr<AsyncMessages> open_post(size_t channels) override {
    return std::make_unique<MpiPost>(*owner_, owner_->across_teams_, channels);
  }

  void gather(std::span<const float> own, Floats& all) override { owner_->gather_among(owner_->team_, own, all); }

  void shrink(size_t floats) override {
    // The first rank may be the one that writes a checkpoint, so no other must take its state away.
    if (rank_ == 0) discard_shared_pages(memory().subspan(floats));
  }

 private:
  MpiCollective* owner_;
  std::shared_ptr<float> memory_;
  size_t floats_;
  size_t rank_;
  size_t size_;
};

MpiCollective::MpiCollective(MPI_Comm communicator, double stall_seconds)
    : rank_(ask(MPI_Comm_rank, communicator)),
      size_(ask(MPI_Comm_size, communicator)),
      watchdog_(rank_, size_ > 1 ? stall_seconds : 0),
      lengths_(size_),
      starts_(size_ + 1),
      counts_(size_),
      offsets_(size_) {
  requests_.reserve(2 * size_);
  const Wait wait(watchdog_, "connecting");
  MPI_Comm_dup(communicator, &communicator_);
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  survey_host();
}

MpiCollective::~MpiCollective() {
  for (MPI_Comm* one : {&across_teams_, &team_, &communicator_}) MPI_Comm_free(one);
}

void MpiCollective::abort(const char* reason) const {
  std::fprintf(stderr, "manywing: error: rank %zu ends the job: %s\n", rank_, reason);
  MPI_Abort(communicator_, 1);
  std::_Exit(1);
}

void MpiCollective::survey_host() {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  ranks_on_host_ = ask(MPI_Comm_size, host);
  place_on_host_ = ask(MPI_Comm_rank, host);
  // Each core that this rank may use counts in equal parts for all the ranks that may use it.
  const std::vector<int> mine = allowed_cores();
  int slots = mine.back() + 1;
  MPI_Allreduce(MPI_IN_PLACE, &slots, 1, MPI_INT, MPI_MAX, host);
  std::vector<int> users(static_cast<size_t>(slots));
  for (const int core : mine) users[core] = 1;
  MPI_Allreduce(MPI_IN_PLACE, users.data(), slots, MPI_INT, MPI_SUM, host);
  divide_host(host);
  MPI_Comm_free(&host);
  double share = 1e-6;
  for (const int core : mine) share += 1.0 / users[core];
  core_share_ = std::min(share, control_group_cores() / static_cast<double>(ranks_on_host_));
}

void MpiCollective::divide_host(MPI_Comm host) {
  // Teams must be equal for their slices to match, and hosts need not be.
  std::ranges::fill(counts_, static_cast<int>(ranks_on_host_));
  MPI_Allgather(MPI_IN_PLACE, 1, MPI_INT, counts_.data(), 1, MPI_INT, communicator_);
  int size = 0;
  for (const int count : counts_) size = std::gcd(size, count);
  const auto place = static_cast<int>(place_on_host_);
  MPI_Comm_split(host, place / std::max(size, 1), 0, &team_);
  MPI_Comm_split(communicator_, static_cast<int>(ask(MPI_Comm_rank, team_)), 0, &across_teams_);
  team_size_ = ask(MPI_Comm_size, team_);
}

std::unique_ptr<AsyncMessages> MpiCollective::open_post(size_t channels) {
  return std::make_unique<MpiPost>(*this, communicator_, channels);
}

std::unique_ptr<HostTeam> MpiCollective::form_team(size_t floats, size_t floats_for_each, bool of_all) {
  if (team_size_ == 1 || (of_all && team_size_ < size_)) return nullptr;
  const Call call(*this, "sharing memory");
  floats += team_size_ * floats_for_each;
  std::shared_ptr<float> memory = share_memory(floats, team_);
  int all_have_it = memory ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &all_have_it, 1, MPI_INT, MPI_MIN, communicator_);
  if (all_have_it == 0) return nullptr;
  return std::make_unique<MpiTeam>(*this, std::move(memory), floats);
}

template <class T>
void MpiCollective::allreduce(std::span<T> values, MPI_Datatype type, MPI_Op operation, std::string_view what) {
  if (size_ == 1) return;
  const Call call(*this, what);
  in_pieces(values,
            [&](T* piece, int count) { MPI_Allreduce(MPI_IN_PLACE, piece, count, type, operation, communicator_); });
}

void MpiCollective::sum(std::span<float> values) { allreduce(values, MPI_FLOAT, MPI_SUM, "summing the gradients"); }

void MpiCollective::sum(std::span<std::int64_t> values) {
  allreduce(values, MPI_INT64_T, MPI_SUM, "summing statistics");
}

void MpiCollective::maximum(std::span<float> values) {
  allreduce(values, MPI_FLOAT, MPI_MAX, "comparing a step's flags, or results");
}

void MpiCollective::broadcast_bytes(Bytes& bytes, size_t from) {
  const Call call(*this, "broadcasting");
  const auto root = static_cast<int>(from);
  std::uint64_t length = bytes.size();
  MPI_Bcast(&length, 1, MPI_UINT64_T, root, communicator_);
  bytes.resize(length);
  in_pieces(std::span(bytes), [&](char* piece, int count) { MPI_Bcast(piece, count, MPI_BYTE, root, communicator_); });
}

void MpiCollective::exchange(std::span<Bytes> outgoing, std::span<Bytes> incoming) {
  const Call call(*this, "exchanging rows");
  for (size_t peer = 0; peer < size_; ++peer) lengths_[peer] = outgoing[peer].size();
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, lengths_.data(), 1, MPI_UINT64_T, communicator_);

  requests_.clear();
  incoming[rank_].swap(outgoing[rank_]);
  for (size_t peer = 0; peer < size_; ++peer) {
    if (peer == rank_) continue;
    incoming[peer].resize(lengths_[peer]);
    in_pieces(std::span(incoming[peer]), [&](char* piece, int count) {
      MPI_Irecv(piece, count, MPI_BYTE, static_cast<int>(peer), 0, communicator_, &requests_.emplace_back());
    });
    in_pieces(std::span(outgoing[peer]), [&](char* piece, int count) {
      MPI_Isend(piece, count, MPI_BYTE, static_cast<int>(peer), 0, communicator_, &requests_.emplace_back());
    });
  }
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
}

void MpiCollective::share_slices(std::span<float> values, std::span<const size_t> starts) {
  const Call call(*this, "gathering the gradient");
  share_among(communicator_, values, starts);
}

void MpiCollective::share_among(MPI_Comm ranks, std::span<float> values, std::span<const size_t> starts) {
  for (size_t first = 0; first < starts.back(); first += kPiece) {
    const auto place = [&](size_t peer) {
      return static_cast<int>(std::clamp(starts[peer], first, first + kPiece) - first);
    };
    for (size_t peer = 0; peer + 1 < starts.size(); ++peer) {
      offsets_[peer] = place(peer);
      counts_[peer] = place(peer + 1) - place(peer);
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_FLOAT, &values[first], counts_.data(), offsets_.data(), MPI_FLOAT, ranks);
  }
}

void MpiCollective::gather_among(MPI_Comm ranks, std::span<const float> own, Floats& all) {
  const Call call(*this, "gathering the gradient");
  const std::span starts = std::span(starts_).first(ask(MPI_Comm_size, ranks) + 1);
  const std::uint64_t length = own.size();
  MPI_Allgather(&length, 1, MPI_UINT64_T, lengths_.data(), 1, MPI_UINT64_T, ranks);
  for (size_t peer = 1; peer < starts.size(); ++peer) starts[peer] = starts[peer - 1] + lengths_[peer - 1];
  all.resize(starts.back());
  std::ranges::copy(own, all.data() + starts[ask(MPI_Comm_rank, ranks)]);
  share_among(ranks, all, starts);
}

void MpiCollective::run_and_wait(std::string_view what, const std::function<void()>& work) {
  using std::chrono::microseconds;
  RollCall roll(communicator_);
  {
    // The work makes no MPI call, so meanwhile the watchdog may answer for this rank: slow work is then no stall.
    const std::function<bool()> beat = [&] { return roll.answer(true); };
    const Wait working(watchdog_, what, &beat);
    work();
  }
  const auto start = std::chrono::steady_clock::now();
  do {
    const Wait wait(watchdog_, what);
    while (!roll.answer(false)) {
      // MPI's own waiting spins, which would take a core from the rank that is still working.
      const auto waited = std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start);
      if (waited > microseconds(200)) std::this_thread::sleep_for(std::min(waited / 16, microseconds(5000)));
    }
  } while (roll.anyone_working());
}

}  // namespace manywing
