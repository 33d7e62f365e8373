#pragma once

#include <set>

#include "core/console.h"
#include "importers/nuswide_tree.h"
#include "importers/sources.h"
#include "storage/hdf5_file.h"

namespace manywing {

// A reader for each format. Each looks at as much of the file as it takes to describe the table.

Table open_delimited(const std::string& path, const ReadOptions& options);
Table open_arff(const std::string& path, const ReadOptions& options);
Table open_npy_table(const std::string& path);
/// A table for each matrix or list of texts, also in cells and structures.
std::vector<Table> open_mat(const std::string& path, const ReadOptions& options);

/// A LIBSVM file does not say its size, so all files of a data set are surveyed before any is read.
struct LibsvmShape {
  size_t first_index = 1;
  size_t last_index = 0;
  bool is_multilabel = false;
  std::set<double> labels;  ///< counted only up to the limit on classes

  void widen_for(const std::string& path);
};
Table open_libsvm(const std::string& path, const LibsvmShape& shape);

/// "text", "arff", "libsvm", "mat" or "npy", by the extension, and for plain text by the first lines.
std::string format_of(const std::string& path);

/// Makes the data file `out`, or adds to it. It never replaces an array, and on any error the file stays as it was.
/// Returns a table of what was added.
std::string import_files(const ImportRequest& request, const std::filesystem::path& out);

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
