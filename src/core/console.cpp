#include "core/console.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>

namespace manywing {
namespace {

std::size_t width_of(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

/// 0 if stderr does not end up on a terminal.
std::size_t terminal_width() {
  const char* kind = std::getenv("TERM");
  if (kind != nullptr && std::string_view(kind) == "dumb") return 0;
  if (const std::size_t own = width_of(STDERR_FILENO); own > 0 || std::getenv("OMPI_COMM_WORLD_RANK") == nullptr)
    return own;
  // mpirun passes a rank's stderr on through a pipe, so what counts is where its own stderr goes.
  const std::string parent = fmt::format("/proc/{}/fd/2", ::getppid());
  std::error_code ignored;
  if (!std::filesystem::is_character_file(parent, ignored) || !std::filesystem::is_fifo("/proc/self/fd/2", ignored))
    return 0;
  const int descriptor = ::open(parent.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  const std::size_t width = width_of(descriptor);
  ::close(descriptor);
  return width;
}

Screen standard_error(std::size_t width) {
  const auto between = [](const char* before, const char* after) {
    return [=](const std::string& text) { std::fputs((before + text + after).c_str(), stderr); };
  };
  return {width, between("", "\n"), between("manywing: warning: ", "\n"), between("\r", "\033[K")};
}

}  // namespace

Console::Console(Level level, const std::optional<Screen>& screen)
    : level_(level), screen_(screen ? *screen : standard_error(level == Level::kProgress ? terminal_width() : 0)) {}

void Console::clear_bar() {
  if (bar_is_shown_) screen_.redraw("");
  bar_is_shown_ = false;
}

void Console::write_line(const Screen::Write& write, const std::string& line) {
  clear_bar();
  write(line);
  last_output_ = std::chrono::steady_clock::now();
}

void Console::say(const std::string& text) {
  if (level_ == Level::kProgress) write_line(screen_.print, text);
}

void Console::warn(const std::string& text) {
  if (level_ != Level::kSilent) write_line(screen_.warn, text);
}

bool Console::is_due() const {
  const auto pause = std::chrono::milliseconds(has_bar() ? 100 : 30'000);
  return level_ == Level::kProgress && std::chrono::steady_clock::now() - last_output_ >= pause;
}

void Console::show(const std::string& title, double share, const std::string& details) {
  if (!has_bar()) return say(fmt::format("{}  {:.0f}%  {}", title, 100 * share, details));
  constexpr std::size_t kCells = 16;
  const std::string done(static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * kCells), '#');
  const std::string line = fmt::format("{} [{:.<{}}] {}", title, done, kCells, details);
  screen_.redraw(line.substr(0, screen_.width - 1));
  bar_is_shown_ = true;
  last_output_ = std::chrono::steady_clock::now();
}

std::string format_duration(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  const long whole = std::lround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole % 3600 / 60);
}

}  // namespace manywing
