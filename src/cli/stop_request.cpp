#include "cli/stop_request.h"

#include <atomic>
#include <csignal>
#include <limits>
#include <regex>

#include "core/errors.h"

namespace manywing {
namespace {

std::atomic<bool> signalled = false;

void raise_flag(int /*signal*/) { signalled = true; }

}  // namespace

double parse_duration(const std::string& text, const std::string& flag) {
  std::smatch parts;
  const auto number = [&](size_t part) { return parts[part].matched ? std::stod(parts[part]) : 0; };
  if (std::regex_match(text, parts, std::regex(R"((\d{1,9}(?:\.\d{1,9})?)([smhd]?))"))) {
    return number(1) * (parts[2] == "m" ? 60 : parts[2] == "h" ? 3600 : parts[2] == "d" ? 86'400 : 1);
  }
  if (std::regex_match(text, parts, std::regex(R"((?:(?:(\d{1,4})-)?(\d{1,4}):)?(\d{1,4}):(\d\d))"))) {
    return ((number(1) * 24 + number(2)) * 60 + number(3)) * 60 + number(4);
  }
  refuse("{} cannot be \"{}\". Give seconds, or a time such as 90m, 4h or 03:50:00.", flag, text);
}

StopRequest::StopRequest(const std::string& time_limit)
    : limit_seconds_(time_limit.empty() ? std::numeric_limits<double>::infinity()
                                        : parse_duration(time_limit, "--time-limit")) {
  struct sigaction action {};
  action.sa_handler = raise_flag;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) ::sigaction(signal, &action, nullptr);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) ::sigaction(SIGHUP, &action, nullptr);  // Unless under nohup.
}

bool StopRequest::operator()() const { return signalled || since_start_.seconds() >= limit_seconds_; }

}  // namespace manywing
