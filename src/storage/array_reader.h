#pragma once

#include <optional>

#include "core/rows.h"
#include "storage/node.h"

namespace manywing {

/// Reads blocks of rows from an array of a data file: a dense data set, or a CSR or CSC group.
class ArrayReader {
 public:
  explicit ArrayReader(Node node);

  std::string where() const { return node_.where(); }
  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  bool is_sparse() const { return compressed_.has_value(); }

  bool holds_text() const { return !compressed_ && node_.holds_text(); }

  /// Row-major. Numbers are written out.
  std::vector<std::string> read_texts(size_t first, size_t count) const;
  /// Sparse if the array is. Sparse rows come sorted, with repeated columns summed.
  RowStore read(size_t first, size_t count) const;
  /// Dense and row-major, in double, where class numbers stay exact.
  std::vector<double> read_exact(size_t first, size_t count) const;

 private:
  struct Compressed {
    Node values;
    Node indices;
    Node starts;
  };

  void open_dense();
  void open_compressed();
  RowStore read_compressed(size_t first, size_t count, size_t width) const;

  Node node_;
  size_t rows_ = 0;
  size_t columns_ = 0;
  bool by_column_ = false;
  std::optional<Compressed> compressed_;
  /// A CSC group has no blocks of rows, so it is read whole when first needed.
  mutable std::optional<RowStore> whole_;
};

}  // namespace manywing
