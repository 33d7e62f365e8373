#pragma once

#include <fmt/format.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "manywing/errors.h"

namespace manywing {

/// Receives a remark that does not stop the work.
using Warn = std::function<void(const std::string&)>;

/// Throws an InputError: the user can mend this.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw InputError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Throws std::logic_error unless `condition` holds: only a bug can make it fail.
inline void expect(bool condition, const char* what) {
  if (!condition) throw std::logic_error(std::string("internal error: ") + what);
}

std::string join(const std::vector<std::string>& words, std::string_view separator = ", ");

/// A sentence that offers the choice nearest to a mistyped `word`, or all of them if none is near.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);

/// Refuses a flag's value that is neither empty nor among the choices.
void require_one_of(const std::string& flag, const std::string& value, const std::vector<std::string>& choices);

/// The entry of a table of pointers whose `name` matches. `key` is the setting that gave the name.
template <class Table>
const auto& find_named(const Table& table, std::string_view name, std::string_view key) {
  std::vector<std::string> names;
  for (const auto* entry : table) {
    if (entry->name == name) return *entry;
    names.emplace_back(entry->name);
  }
  refuse("{} cannot be \"{}\". {}", key, name, suggest(name, names));
}

}  // namespace manywing
