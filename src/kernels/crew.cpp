#include "kernels/crew.h"

#include <algorithm>
#include <utility>

#include "kernels/processor.h"

namespace manywing {
namespace {

constexpr std::size_t kSpinningRounds = 500;
/// About two milliseconds, which outlasts what lies between two steps.
constexpr std::size_t kRoundsAwake = 5000;

/// Thrown on the threads that wait for one that has failed.
struct Abandoned {};

}  // namespace

void pause_in_round(std::size_t round) {
  if (round >= kSpinningRounds) return std::this_thread::yield();
#ifdef __SSE2__
  __builtin_ia32_pause();
#endif
}

ThreadCrew::ThreadCrew(std::size_t size) {
  errors_.resize(size);
  try {
    for (std::size_t thread = 1; thread < size; ++thread) helpers_.emplace_back(&ThreadCrew::serve, this, thread);
  } catch (...) {
    dismiss();
    throw;
  }
}

ThreadCrew::~ThreadCrew() { dismiss(); }

void ThreadCrew::dismiss() {
  work_ = nullptr;
  ++runs_;
  runs_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadCrew::serve(std::size_t thread) {
  const FlushSubnormals flush;
  for (std::uint32_t done = 0;; ++done) {
    for (std::size_t round = 0; round < kRoundsAwake && runs_ == done; ++round) pause_in_round(round);
    runs_.wait(done);
    if (work_ == nullptr) return;
    take_part(thread);
    --working_;
  }
}

void ThreadCrew::take_part(std::size_t thread) {
  try {
    (*work_)(thread);
  } catch (const Abandoned&) {
    return;
  } catch (...) {
    errors_[thread] = std::current_exception();
    has_failed_ = true;
  }
}

void ThreadCrew::run_function(const std::function<void(std::size_t)>& work) {
  work_ = &work;
  working_ = helpers_.size();
  arrivals_ = 0;
  ++runs_;
  runs_.notify_all();
  take_part(0);
  for (std::size_t round = 0; working_ > 0; ++round) pause_in_round(round);
  if (!has_failed_.exchange(false)) return;
  const std::exception_ptr error = *std::ranges::find_if(errors_, [](const auto& one) { return one != nullptr; });
  std::ranges::fill(errors_, nullptr);
  std::rethrow_exception(error);
}

void ThreadCrew::meet() {
  const std::size_t all_here = (arrivals_++ / size() + 1) * size();
  for (std::size_t round = 0; arrivals_ < all_here; ++round) pause(round);
}

void ThreadCrew::pause(std::size_t round) const {
  if (has_failed_) throw Abandoned();
  pause_in_round(round);
}

}  // namespace manywing
