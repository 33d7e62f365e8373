#pragma once

#include "core/array.h"
#include "core/lazy.h"
#include "storage/packing.h"

namespace manywing {

/// The attribute in which an array of one column keeps that column's name.
inline constexpr const char* kHeadingAttribute = "column";

/// Whether HDF5 was built to be called by several threads.
bool hdf5_serves_threads();

/// An array of an HDF5 file: a dense data set, or a CSR or CSC group.
class ArrayReader final : public Array {
 public:
  /// 10x Genomics stores a CSC group with an object in each column.
  enum class Objects { kInRows, kInSparseColumns };
  explicit ArrayReader(Node node, Objects objects = Objects::kInRows);

  const Node& node() const { return node_; }
  std::string where() const override { return node_.where(); }
  size_t rows() const override { return rows_; }
  size_t columns() const override { return columns_; }
  Shape shape() const override { return compressed_ || by_column_ ? Array::shape() : node_.shape(); }
  bool is_sparse() const override { return compressed_.has_value(); }
  bool holds_text() const override { return holds_text_; }
  bool holds_doubles() const override { return holds_doubles_ || packing_.offset != 0; }
  double bytes_to_load() const override;
  const std::vector<std::string>& headings() const override;
  std::shared_ptr<const Array> as_packed() const override;
  bool has_fill_value() const override { return !packing_.fill_values.empty(); }

  RowStore read(size_t first, size_t count) const override;
  std::vector<double> read_exact(size_t first, size_t count) const override;
  std::vector<std::string> read_texts(size_t first, size_t count) const override;

 private:
  struct Compressed {
    Node values;
    Node indices;
    Node starts;
  };

  bool is_packed() const { return packing_ != Packing(); }
  void open_dense();
  void open_compressed(Objects objects);
  template <class T>
  void read_dense(size_t first, size_t count, std::span<T> values) const;
  RowStore read_compressed(size_t first, size_t count, size_t width) const;

  Node node_;
  size_t rows_ = 0;
  size_t columns_ = 0;
  bool by_column_ = false;
  bool holds_text_ = false;
  bool holds_doubles_ = false;
  Packing packing_;
  std::optional<Compressed> compressed_;
  /// A CSC group has no blocks of rows, so it is read whole when first needed.
  Lazy<RowStore> whole_;
  Lazy<std::vector<std::string>> headings_;
};

}  // namespace manywing
