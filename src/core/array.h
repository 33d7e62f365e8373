#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/rows.h"

namespace manywing {

/// An array of a data set, with a row for each object, wherever it is kept. It is read in blocks of rows, by
/// several threads at once.
class Array {
 public:
  virtual ~Array() = default;

  /// Such as "data.h5:/train/bow".
  virtual std::string where() const = 0;
  virtual size_t rows() const = 0;
  virtual size_t columns() const = 0;
  /// As it is stored. The axes after the first are flattened into the columns.
  virtual std::vector<size_t> shape() const { return {rows(), columns()}; }
  virtual bool is_sparse() const { return false; }
  virtual bool holds_text() const { return false; }
  /// Whether it stores its numbers with more digits than float32 has.
  virtual bool holds_doubles() const { return false; }
  /// The memory that the next read takes beside its result, if that has to load the whole array.
  virtual double bytes_to_load() const { return 0; }
  /// The names of its columns, if the array itself has them.
  virtual const std::vector<std::string>& headings() const { return kNoNames; }
  /// A second name for each of them, such as a gene's id, or none.
  virtual const std::vector<std::string>& synonyms() const { return kNoNames; }
  /// As models before format version 5 read it, without netCDF's scaling and valid ranges. Null if that is the same.
  virtual std::shared_ptr<const Array> as_packed() const { return nullptr; }
  /// Whether the file names a number that stands for a missing cell.
  virtual bool has_fill_value() const { return false; }

  /// Such as "3 columns of text". An array must have the same in every split.
  std::string form() const;

  /// Sparse if the array is. Sparse rows come sorted, with repeated columns summed. A missing cell is NaN.
  virtual RowStore read(size_t first, size_t count) const = 0;
  /// Dense and row-major, in double, where class numbers stay exact.
  virtual std::vector<double> read_exact(size_t first, size_t count) const;
  /// Row-major. Numbers are written out. A missing text is empty.
  virtual std::vector<std::string> read_texts(size_t first, size_t count) const;
  /// 0 for each row that has a missing cell, and otherwise 1.
  std::vector<std::uint8_t> complete_rows(size_t first, size_t count) const;

  /// So many rows take a few megabytes.
  size_t block_rows() const { return is_sparse() ? 1024 : std::clamp<size_t>((1 << 18) / columns(), 1, 1 << 14); }
  /// Calls `visit(first, count)` for such blocks of these rows.
  template <class Visit>
  void in_blocks(size_t first, size_t count, const Visit& visit) const {
    const size_t most = block_rows();
    for (size_t done = 0; done < count; done += most) visit(first + done, std::min(most, count - done));
  }

 protected:
  static inline const std::vector<std::string> kNoNames;

  void require_size_within_limits() const;
  /// For `read` on a sparse array whose indices nobody has checked.
  void require_column(size_t row, std::int64_t index) const;
  /// For `read` on an array of text.
  [[noreturn]] void refuse_text() const;
};

/// Whether a value of an array can be stored as an integer, and come back the same.
inline bool fits_integer(double value) { return value == std::floor(value) && std::abs(value) < 0x1p53; }

}  // namespace manywing
