#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace manywing {

/// Where a console's text goes.
struct Screen {
  using Write = std::function<void(const std::string&)>;

  std::size_t width;  ///< 0 if it cannot redraw a line
  Write print;
  Write warn;
  Write redraw;  ///< replaces the last, unfinished line
};

/// Progress and warnings: a bar that redraws itself on a terminal, and plain lines anywhere else.
class Console {
 public:
  enum class Level { kSilent, kWarnings, kProgress };

  /// Without a screen, it writes to stderr.
  explicit Console(Level level, const std::optional<Screen>& screen = {});
  ~Console() { clear_bar(); }
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  bool has_bar() const { return level_ == Level::kProgress && screen_.width > 0; }
  void say(const std::string& text);
  void warn(const std::string& text);

  /// Whether `show` is wanted now: several times a second for a bar, and twice a minute for lines.
  bool is_due() const;
  /// `share` of the work is done.
  void show(const std::string& title, double share, const std::string& details);
  void clear_bar();

 private:
  void write_line(const Screen::Write& write, const std::string& line);

  Level level_;
  Screen screen_;
  bool bar_is_shown_ = false;
  std::chrono::steady_clock::time_point last_output_ = std::chrono::steady_clock::now();
};

/// Such as "42 s", "7 min 05 s" or "3 h 20 min".
std::string format_duration(double seconds);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace manywing
