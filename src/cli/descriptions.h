#pragma once

#include <filesystem>
#include <string>

namespace manywing {

// What `inspect` prints of things other than a model.

std::string describe_data(const std::filesystem::path& file);
/// How far it has come, and its results if it has finished.
std::string describe_run(const std::filesystem::path& folder);

}  // namespace manywing
