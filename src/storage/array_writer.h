#pragma once

#include "core/rows.h"
#include "storage/node.h"

namespace manywing {

/// Writes an array of a data file, a row at a time: a dense data set, or a CSR group as AnnData marks it.
class ArrayWriter {
 public:
  enum class Layout { kDense, kSparse };

  ArrayWriter(Node parent, std::string name, size_t columns, Layout layout, Stored type);

  void append(const Rows& rows, size_t r);
  void append(std::span<const float> row) { append(as_row(row), 0); }
  /// Writes what is still held. Call it once, after the last row.
  void finish();

 private:
  void create(bool is_whole);
  void flush(bool is_last);

  Node parent_;
  std::string name_;
  Stored type_;
  RowStore pending_;
  std::optional<Node> values_;
  std::optional<Node> indices_;
  std::optional<Node> starts_;
  size_t rows_written_ = 0;
  size_t values_written_ = 0;
};

}  // namespace manywing
