#pragma once

#include "core/console.h"
#include "nuswide/tree.h"

namespace manywing {

struct NuswideImport {
  std::vector<std::filesystem::path> folders;
  std::optional<NuswideEdition> edition;
  /// A random draw from all images. With both 0, the official split.
  std::size_t train_rows = 0;
  std::size_t test_rows = 0;
  std::uint64_t seed = 1;
};

/// Writes the arrays ch, corr, edh, wt, cm, bow, tags, concepts and ids, as far as their files are there. Every line
/// is checked, also those that a draw leaves out. Returns a summary for the user.
std::string import_nuswide(const NuswideImport& request, const std::filesystem::path& out, Console& console);

}  // namespace manywing
