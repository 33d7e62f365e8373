#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace manywing {

/// The settings of a run, as described in docs/configuration.md. They are checked when training starts.
struct Config {
  /// The TOML text.
  std::string toml;
  /// Where the text came from: relative paths in it start from this file's folder. May be empty.
  std::filesystem::path path;
  /// "KEY=VALUE" entries that are applied on top, in order. Paths in them start from the working folder.
  std::vector<std::string> overrides;

  /// Throws InputError if the file cannot be read.
  static Config from_file(const std::filesystem::path& path);
};

}  // namespace manywing
