#pragma once

#include <algorithm>
#include <set>

#include "importers/table.h"

namespace manywing {

// A reader for each format. Each looks at as much of the file as it takes to describe the table.

Table open_delimited(const std::string& path, const ReadOptions& options);
Table open_arff(const std::string& path, const ReadOptions& options);
Table open_npy_table(const std::string& path);
/// A Matrix Market file. With the barcodes and features of 10x Genomics beside it, it has a row for each cell; `path`
/// may then be their folder.
Table open_mtx(const std::string& path, const ReadOptions& options);
bool is_tenx_folder(const std::filesystem::path& path);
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

/// "text", "arff", "libsvm", "mtx", "mat" or "npy", by the extension, and for plain text by the first lines.
std::string format_of(const std::string& path);

}  // namespace manywing
