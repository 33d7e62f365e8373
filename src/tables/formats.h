#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "tables/table.h"

namespace manywing {

// A reader for each format. Each describes the table, and leaves the values in the file.

Table open_delimited(const std::string& path, const ReadOptions& options);
Table open_arff(const std::string& path, const ReadOptions& options);
Table open_npy_table(const std::string& path, const ReadOptions& options);
/// A Matrix Market file. With the barcodes and features of 10x Genomics beside it, it has a row for each cell; `path`
/// may then be their folder.
Table open_mtx(const std::string& path, const ReadOptions& options);
bool is_tenx_folder(const std::filesystem::path& path);
/// A table for each matrix or list of texts, also in cells and structures.
std::vector<Table> open_mat(const std::string& path, const ReadOptions& options);

/// A LIBSVM file does not say its size, so all files of a data set are surveyed before any is read.
struct LibsvmShape {
  /// Wider files that count from 1 get no names for their columns, which would take far more room than the values.
  static constexpr size_t kMostNamedColumns = 100'000;

  size_t first_index = 1;
  size_t last_index = 0;
  bool counts_from_one = false;  ///< whether that is known
  bool is_cut = false;           ///< whether further indices are ignored
  bool is_multilabel = false;
  std::set<double> labels;             ///< counted only up to the limit on classes
  std::map<std::string, size_t> rows;  ///< by file

  /// Starts from the shape of the training rows. `name` is that of the array.
  void follow(const std::vector<ArrayForm>& known, const std::string& name);
  void widen_for(const TextFile& file);
};
Table open_libsvm(const TextFile& file, const LibsvmShape& shape);

/// Whether it is HDF5, and needs no import. A MAT file of version 7.3 is HDF5 too, but is read as any other MAT file.
bool is_data_file(const std::string& path);

/// "text", "arff", "libsvm", "mtx", "mat" or "npy", by the extension, and for plain text by the first lines.
std::string format_of(const TextFile& file);

}  // namespace manywing
