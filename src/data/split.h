#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/array_reader.h"
#include "storage/hdf5_file.h"

namespace manywing {

/// Row-aligned arrays, or some of their rows. An array is named by "[FILE:]PATH", as docs/data-format.md describes.
class Split {
 public:
  /// `name` is "all" for the arrays at the top. `anchor` names an array that must exist; all others must have as many
  /// rows.
  Split(Node root, std::string name, const std::string& anchor);

  const std::string& name() const { return name_; }
  const std::string& file() const { return root_.file(); }
  /// Such as "data.h5:/train".
  std::string where() const { return file() + (name_ == "all" ? ":/" : ":/" + name_); }

  bool has(const std::string& array) const;
  /// Whatever is there, unchecked.
  Node node(const std::string& array) const;
  ArrayReader open(const std::string& array) const;
  /// The column or class names of an array, if the file has them.
  std::vector<std::string> names(const std::string& array) const;
  /// Of the selected rows, as text. Their numbers in the file, if it has no `ids`.
  std::vector<std::string> ids() const;

  size_t file_rows() const { return file_rows_; }
  /// The selected rows, which are all of them unless this came from `select`.
  size_t rows() const { return selection_ ? selection_->size() : file_rows_; }
  size_t file_row(size_t index) const { return selection_ ? (*selection_)[index] : index; }
  /// The rows at these rising indices among the selected rows.
  Split select(const std::vector<std::uint32_t>& indices) const;

  /// All rows again.
  Split whole() const;

 private:
  Node root_;
  std::string name_;
  std::string anchor_;
  size_t file_rows_;
  std::optional<std::vector<std::uint32_t>> selection_;
};

class DataFile {
 public:
  /// `anchor` is an array that every split has: the first view.
  DataFile(const fs::path& path, std::string anchor);

  /// An empty group is no split.
  bool has(const std::string& split) const;
  /// Whether the arrays are in groups such as /train, rather than at the top.
  bool has_splits() const;
  /// Whether `manywing generate` wrote it.
  bool is_synthetic() const { return !root_.integer_attribute("synthetic").empty(); }
  /// A file without splits is taken whole, whatever `name` is.
  Split split(const std::string& name) const;

 private:
  Node root_;
  std::string anchor_;
};

}  // namespace manywing
