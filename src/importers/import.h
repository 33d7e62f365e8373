#pragma once

#include "core/console.h"
#include "importers/nuswide_tree.h"
#include "importers/sources.h"
#include "storage/hdf5_file.h"

namespace manywing {

/// Makes the data file `out`, or adds to it. It never replaces an array, and on any error the file stays as it was.
/// Returns a table of what was added.
std::string import_files(const ImportRequest& request, const std::filesystem::path& out, Format format = kDataFormat);

struct ShapedTables {
  Node root;                       ///< of a data file in memory, without splits
  std::vector<std::string> names;  ///< of each wanted array there
};

/// Reads files as the arrays that `request.options.wanted` describes, whatever else they hold.
ShapedTables read_in_shape(ImportRequest request);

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
