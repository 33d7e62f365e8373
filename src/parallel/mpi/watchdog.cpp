#include "parallel/mpi/watchdog.h"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>

#include "parallel/cores.h"
#include "parallel/mpi/launcher.h"

namespace manywing {
namespace {

constexpr std::chrono::milliseconds kTick(100);

/// With a link cut, mpirun and its daemon on the far side each wait a quarter of an hour for TCP to give up on the
/// other. So a child stays behind for a few seconds, and ends those that started this rank unless they end by
/// themselves.
void end_launcher_if_it_hangs() {
  std::vector<pid_t> launchers = find_mpi_launchers();
  if (launchers.empty()) return;
  // The launcher kills the process group of a rank that fails, and waits for its output and sockets to close.
  if (const pid_t child = ::fork(); child != 0) {
    if (child > 0) ::setpgid(child, child);
    return;
  }
  constexpr int kMostDescriptors = 1 << 16;
  for (int descriptor = 0; descriptor < kMostDescriptors; ++descriptor) ::close(descriptor);
  constexpr int kTermAfterTicks = 50;
  constexpr int kKillAfterTicks = 80;
  for (int tick = 1; tick <= kKillAfterTicks && !launchers.empty(); ++tick) {
    std::this_thread::sleep_for(kTick);
    const int signal = tick == kTermAfterTicks ? SIGTERM : tick == kKillAfterTicks ? SIGKILL : 0;
    std::erase_if(launchers, [&](pid_t launcher) { return ::kill(launcher, signal) != 0; });
  }
  std::_Exit(0);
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
  const std::string cause =
      own_work_stalled
          ? fmt::format("has made no progress in {} s at {}", timeout_seconds_, what_)
          : fmt::format("has waited {} s for the other ranks while {}. One of them is dead, stalled or cut off",
                        timeout_seconds_, what_);
  const std::string message = fmt::format(
      "manywing: error: rank {} on {} {}. The same command resumes from the last checkpoint; --stall-timeout allows "
      "longer.\n",
      rank_, host_name(), cause);
  [[maybe_unused]] const ssize_t ignored = ::write(STDERR_FILENO, message.data(), message.size());
  end_launcher_if_it_hangs();
  std::_Exit(1);
}

}  // namespace manywing
