#include "parallel/watchdog.h"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>

namespace manywing {
namespace {

constexpr std::chrono::milliseconds kTick(100);

/// On a host that is cut off, Open MPI's daemon would wait a quarter of an hour for TCP to give up on mpirun.
void end_launch_daemon() {
  std::string name;
  const pid_t parent = ::getppid();
  std::ifstream(fmt::format("/proc/{}/comm", parent)) >> name;
  if (name != "orted") return;
  std::this_thread::sleep_for(std::chrono::seconds(1));  // It may yet pass our message on.
  ::kill(parent, SIGTERM);
}

}  // namespace

Watchdog::Watchdog(std::size_t rank, double timeout_seconds) : rank_(rank), timeout_seconds_(timeout_seconds) {
  if (timeout_seconds <= 0) return;
  pthread_getcpuclockid(pthread_self(), &processor_clock_);
  thread_ = std::thread([this] { watch(); });
}

Watchdog::~Watchdog() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

Watchdog::Wait::Wait(Watchdog& watchdog, std::string_view what, const std::function<bool()>* beat)
    : watchdog_(&watchdog) {
  const std::lock_guard lock(watchdog.mutex_);
  watchdog.what_ = what;
  watchdog.beat_ = beat;
  watchdog.ticks_ = 0;
}

Watchdog::Wait::~Wait() {
  const std::lock_guard lock(watchdog_->mutex_);
  watchdog_->what_ = {};
  watchdog_->beat_ = nullptr;
}

void Watchdog::watch() {
  std::unique_lock lock(mutex_);
  timespec last{};
  // Ticks are counted rather than time, so that a job which was suspended as a whole has lost none.
  for (std::size_t idle_ticks = 0; !wake_.wait_for(lock, kTick, [&] { return ending_; });) {
    timespec used{};
    clock_gettime(processor_clock_, &used);
    idle_ticks = used.tv_nsec == last.tv_nsec && used.tv_sec == last.tv_sec ? idle_ticks + 1 : 0;
    last = used;
    if (what_.empty()) continue;
    if (beat_ != nullptr && idle_ticks == 0 && (*beat_)()) ticks_ = 0;
    if (std::chrono::duration<double>(++ticks_ * kTick).count() > timeout_seconds_)
      give_up(beat_ != nullptr && 2 * idle_ticks > ticks_);
  }
}

void Watchdog::give_up(bool own_work_stalled) const {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  const std::string cause =
      own_work_stalled
          ? fmt::format("has made no progress in {} s at {}", timeout_seconds_, what_)
          : fmt::format("has waited {} s for the other ranks while {}. One of them is dead, stalled or cut off",
                        timeout_seconds_, what_);
  const std::string message = fmt::format(
      "manywing: error: rank {} on {} {}. The same command resumes from the last checkpoint; --stall-timeout allows "
      "longer.\n",
      rank_, host.data(), cause);
  [[maybe_unused]] const ssize_t ignored = ::write(STDERR_FILENO, message.data(), message.size());
  end_launch_daemon();
  std::_Exit(1);
}

}  // namespace manywing
