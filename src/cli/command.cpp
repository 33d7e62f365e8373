#include "cli/command.h"

#include <algorithm>

#include <filesystem>

#include "core/errors.h"

namespace manywing {

int exit_code_of(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? kExitInputError : 1;
}

int report(const std::exception& error) {
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  std::fputs(fmt::format("manywing: error: {}\n", out_of_memory ? "Out of memory." : error.what()).c_str(), stderr);
  return exit_code_of(error);
}

void require_distinct(const std::string& out, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(out, input, missing))
      refuse("Writing {} would overwrite an input. Give another name.", out);
  }
}

void require_one_of(const std::string& flag, const std::string& value, const std::vector<std::string>& choices) {
  if (!value.empty() && std::ranges::count(choices, value) == 0)
    refuse("{} cannot be \"{}\". {}", flag, value, suggest(value, choices));
}

}  // namespace manywing
