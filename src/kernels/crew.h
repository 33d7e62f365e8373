#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace manywing {

/// Waits a moment, as one round of a wait that may be over within a microsecond. From some round on, it lets other
/// threads have the core.
void pause_in_round(std::size_t round);

/// Threads that stay for a stage and share each of its steps. Waking a thread takes as long as a small product, so they
/// sleep only after a while without work. They treat subnormal floats as zero.
class ThreadCrew {
 public:
  /// The calling thread is one of them.
  explicit ThreadCrew(std::size_t size);
  ~ThreadCrew();
  ThreadCrew(const ThreadCrew&) = delete;
  ThreadCrew& operator=(const ThreadCrew&) = delete;

  std::size_t size() const { return errors_.size(); }

  /// Calls `work(thread)` on every thread at once, and throws what any of them threw. The caller is thread 0.
  template <class Work>
  void run(const Work& work) {
    run_function(std::cref(work));
  }
  /// Inside `run`: waits until all threads have called it, after which each sees what the others wrote.
  void meet();
  /// Inside `run`: one round of a wait for another thread. It throws if one has failed, and so may never come.
  void pause(std::size_t round) const;

 private:
  void run_function(const std::function<void(std::size_t)>& work);
  void take_part(std::size_t thread);
  void serve(std::size_t thread);
  void dismiss();

  const std::function<void(std::size_t)>* work_ = nullptr;  ///< null tells the helpers to leave
  std::vector<std::exception_ptr> errors_;
  alignas(64) std::atomic<std::uint32_t> runs_ = 0;
  alignas(64) std::atomic<std::size_t> working_ = 0;
  alignas(64) std::atomic<std::size_t> arrivals_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace manywing
