#pragma once

#include "storage/array_writer.h"
#include "tables/sources.h"
#include "tables/table_array.h"

namespace manywing {

/// Writes one array of a data file, a block of rows at a time, in the smallest form that keeps its values.
class ArrayOutput {
 public:
  /// The `givers` have all values that will come. `is_joined` says that rows may be missing.
  ArrayOutput(Node root, std::string path, size_t rows, std::vector<PartOf> givers, bool is_joined);

  void append(const TableArray& block);
  /// Call it once, after the last row.
  void finish();
  Node node() const { return dense_ ? *dense_ : root_.open(path_); }
  /// How many rows have had a missing cell, and the first of them.
  std::pair<size_t, size_t> incomplete_rows() const { return {incomplete_, first_incomplete_}; }

 private:
  void create(const TableArray& block);

  Node root_;
  std::string path_;
  size_t rows_;
  std::vector<PartOf> givers_;
  bool is_joined_;
  Stored stored_ = Stored::kFloat32;
  std::optional<Node> dense_;
  std::optional<ArrayWriter> sparse_;
  size_t written_ = 0;
  size_t incomplete_ = 0;
  size_t first_incomplete_ = 0;
};

}  // namespace manywing
