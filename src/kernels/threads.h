#pragma once

#include <functional>
#include <future>

#include "core/matrix.h"
#include "kernels/processor.h"

// Threads for work outside the training steps. `blas_threads` says how many there may be.
namespace manywing {

/// Work that another thread does meanwhile. The memory of its result counts as the caller's.
template <class Result>
class Background {
 public:
  /// If no thread can be started, the caller does the work in `get`.
  template <class Work>
  explicit Background(Work work)
      : future_(std::async(std::launch::async | std::launch::deferred, [own = std::move(work)] {
          Balance balance;
          Result result = own();
          return std::pair(std::move(result), balance.bytes);
        })) {}

  /// Waits, and throws what the work threw.
  Result get() {
    auto [result, bytes] = future_.get();
    MemoryCounter::tell(bytes);
    return std::move(result);
  }

 private:
  struct Balance final : MemoryCounter {
    void count(double more, Use /*use*/) override { bytes += more; }
    double bytes = 0;
  };

  std::future<std::pair<Result, double>> future_;
};

/// As `blas_threads`, but on one of several workers only its share of them.
size_t free_threads();

/// While it lives, this thread has only so many `free_threads`.
class ThreadShare {
 public:
  explicit ThreadShare(size_t threads);
  ~ThreadShare();
  ThreadShare(const ThreadShare&) = delete;
  ThreadShare& operator=(const ThreadShare&) = delete;

 private:
  size_t before_;
};

using ItemWork = std::function<void(size_t worker, size_t item)>;
/// Calls `work` for each of `items`, on up to `workers` threads. Of several errors it throws that of the first item.
void in_parallel(size_t items, size_t workers, const ItemWork& work);
/// Calls `work(first, count)` on blocks of `block` that cover `total`, with the free threads.
void in_parallel_blocks(size_t total, size_t block, const std::function<void(size_t, size_t)>& work);

}  // namespace manywing
