#pragma once

#include <condition_variable>
#include <ctime>
#include <functional>
#include <mutex>
#include <string_view>
#include <thread>

namespace manywing {

/// A thread that ends this process when it has waited too long, with no help from MPI or the launcher.
class Watchdog {
 public:
  /// Watches the thread that makes it. With `timeout_seconds` 0 it does nothing.
  Watchdog(std::size_t rank, double timeout_seconds);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  /// The time runs while one of these lives.
  class Wait {
   public:
    /// `what` completes "while", and must outlive this. While the watched thread does slow work of its own, the
    /// watchdog's thread calls `beat` for it, as long as it sees that work use the processor. If `beat` returns true,
    /// all ranks have been heard from and the time starts again.
    Wait(Watchdog& watchdog, std::string_view what, const std::function<bool()>* beat = nullptr);
    ~Wait();
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;

   private:
    Watchdog* watchdog_;
  };

 private:
  void watch();
  [[noreturn]] void give_up(bool own_work_stalled) const;

  std::size_t rank_;
  double timeout_seconds_;
  clockid_t processor_clock_{};
  std::mutex mutex_;
  std::condition_variable wake_;
  bool ending_ = false;
  std::string_view what_;
  const std::function<bool()>* beat_ = nullptr;
  std::size_t ticks_ = 0;
  std::thread thread_;
};

}  // namespace manywing
