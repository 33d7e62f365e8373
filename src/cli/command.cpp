#include "cli/command.h"

#include <unistd.h>

#include <cerrno>

namespace manywing {
namespace {

void require_written(bool is_written) {
  if (is_written || errno == EPIPE) return;
  throw std::runtime_error(fmt::format("Cannot write to standard output: {}.", std::strerror(errno)));
}

}  // namespace

void print(std::string_view text) { require_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size()); }

void finish_printing() {
  require_written(std::fflush(stdout) == 0);
  // NFS and Lustre may report a full quota only when a descriptor is closed.
  if (const int duplicate = ::dup(STDOUT_FILENO); duplicate >= 0) require_written(::close(duplicate) == 0);
}

void tell(const std::string& line) { std::fputs((line + "\n").c_str(), stderr); }

void warn(const std::string& text) { tell("manywing: warning: " + text); }

int exit_code_of(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? kExitInputError : 1;
}

int report(const std::exception& error) {
  constexpr const char* kOutOfMemory = "Out of memory. Give the job more, or work on fewer rows at a time.";
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  tell(fmt::format("manywing: error: {}", out_of_memory ? kOutOfMemory : error.what()));
  return exit_code_of(error);
}

void require_distinct(const fs::path& out, const std::vector<fs::path>& inputs) {
  for (const fs::path& input : inputs) {
    std::error_code missing;
    if (fs::equivalent(out, input, missing))
      refuse("Writing {} would overwrite an input. Give another name.", out.string());
  }
}

Option force_option(bool& force) {
  return {"--force", "", "Replace the output even if it is a file of another kind", &force};
}

void require_replaceable(const fs::path& out, const FileKind& kind, bool force) {
  if (force || kind.may_replace(out)) return;
  refuse("{} is not {} from manywing, and would be lost. Give another name, or --force to replace it.", out.string(),
         kind.name);
}

}  // namespace manywing
