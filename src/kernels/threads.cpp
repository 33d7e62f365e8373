#include "kernels/threads.h"

#include <atomic>
#include <mutex>

#include "core/rounding.h"

namespace manywing {
namespace {

/// 0 outside any ThreadShare.
thread_local size_t shared_threads = 0;

}  // namespace

size_t free_threads() { return shared_threads > 0 ? std::min(shared_threads, blas_threads()) : blas_threads(); }

ThreadShare::ThreadShare(size_t threads) : before_(std::exchange(shared_threads, std::max<size_t>(1, threads))) {}

ThreadShare::~ThreadShare() { shared_threads = before_; }

void in_parallel(size_t items, size_t workers, const ItemWork& work) {
  workers = std::min(workers, items);
  if (workers <= 1) {
    for (size_t item = 0; item < items; ++item) work(0, item);
    return;
  }
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::map<size_t, std::exception_ptr> errors;
  const auto take_items = [&, each = free_threads() / workers](size_t worker) {
    const ThreadShare share(each);
    for (size_t item = next++; item < items; item = next++) {
      try {
        work(worker, item);
      } catch (...) {
        next = items;  // The earlier items have all been begun.
        const std::scoped_lock lock(mutex);
        errors[item] = std::current_exception();
      }
    }
    return true;
  };
  std::vector<Background<bool>> others;
  for (size_t worker = 1; worker < workers; ++worker) others.emplace_back([&, worker] { return take_items(worker); });
  take_items(0);
  for (Background<bool>& other : others) other.get();
  if (!errors.empty()) std::rethrow_exception(errors.begin()->second);
}

void in_parallel_blocks(size_t total, size_t block, const std::function<void(size_t, size_t)>& work) {
  in_parallel(divided_up(total, block), free_threads(),
              [&](size_t /*worker*/, size_t item) { work(item * block, std::min(block, total - item * block)); });
}

}  // namespace manywing
