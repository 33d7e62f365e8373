#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "core/matrix.h"

namespace manywing {

/// A window on compressed sparse rows. Within a row the column indices rise.
struct SparseWindow {
  const size_t* starts = nullptr;  ///< [rows + 1], offsets into `indices` and `values`
  const std::uint32_t* indices = nullptr;
  const float* values = nullptr;
  size_t rows = 0;
  size_t columns = 0;
};

/// Writes the places of those of up to 256 `values` that are not 0, and returns their number.
size_t find_nonzeros(std::span<const float> values, std::uint8_t* places);

/// A window on rows that are either dense or sparse.
class Rows {
 public:
  Rows() = default;
  Rows(ConstWindow dense) : dense_(dense) {}
  Rows(Window dense) : dense_(dense) {}
  Rows(SparseWindow sparse) : sparse_(sparse) {}

  bool is_sparse() const { return sparse_.starts != nullptr; }
  constexpr ConstWindow dense() const { return dense_; }
  SparseWindow sparse() const { return sparse_; }
  size_t rows() const { return is_sparse() ? sparse_.rows : dense_.rows; }
  size_t columns() const { return is_sparse() ? sparse_.columns : dense_.columns; }
  Rows slice(size_t first, size_t count) const;

  /// The values stored for row `r`: all of them if dense.
  std::span<const float> values(size_t r) const {
    if (!is_sparse()) return dense_.row(r);
    return {sparse_.values + sparse_.starts[r], sparse_.values + sparse_.starts[r + 1]};
  }
  /// The columns of `values(r)`; empty if dense.
  std::span<const std::uint32_t> indices(size_t r) const {
    if (!is_sparse()) return {};
    return {sparse_.indices + sparse_.starts[r], sparse_.indices + sparse_.starts[r + 1]};
  }

  /// Calls `visit(column, value)` for each value of row `r` other than zero, in column order.
  template <class Visit>
  void for_each_nonzero(size_t r, Visit&& visit) const {
    const auto stored = values(r);
    if (is_sparse()) {
      const auto where = indices(r);
      for (size_t i = 0; i < stored.size(); ++i) {
        if (stored[i] != 0) visit(size_t{where[i]}, stored[i]);
      }
      return;
    }
    // They are listed first, because a branch on each value could not be predicted.
    std::array<std::uint8_t, 256> places;
    for (size_t first = 0; first < stored.size(); first += places.size()) {
      const auto part = stored.subspan(first, std::min(places.size(), stored.size() - first));
      const size_t count = find_nonzeros(part, places.data());
      for (size_t i = 0; i < count; ++i) visit(first + places[i], part[places[i]]);
    }
  }

  /// The most values that any `count` rows store together.
  size_t most_values(size_t count) const;

  void copy_row(size_t r, std::span<float> target) const;
  void copy_to(Window target) const;

 private:
  friend class Uses;

  ConstWindow dense_;
  SparseWindow sparse_;
};

/// Owns dense or sparse rows, and grows by a row at a time. Within what was reserved it never allocates.
class RowStore {
 public:
  RowStore() = default;
  RowStore(size_t columns, bool sparse) : sparse_(sparse), dense_(0, columns) {}
  explicit RowStore(Matrix dense) : dense_(std::move(dense)) {}

  bool is_sparse() const { return sparse_; }
  size_t rows() const { return sparse_ ? starts_.size() - 1 : dense_.rows(); }
  size_t columns() const { return dense_.columns(); }
  size_t stored_values() const { return sparse_ ? values_.size() : dense_.size(); }
  Rows window() const;
  /// The stored values of row `r`, to change in place.
  std::span<float> values(size_t r);

  /// What the stored rows take.
  size_t bytes() const;

  /// The memory of all rows. Dense ones have only values.
  struct Contents {
    std::span<size_t> ends;  ///< of each row, among the indices and values
    std::span<std::uint32_t> indices;
    std::span<float> values;
  };
  /// Makes it hold so many rows, which the caller must fill in.
  Contents resize(size_t rows, size_t entries);

  /// `entries` counts the stored values of all rows together, and matters only if sparse.
  void reserve(size_t rows, size_t entries);
  void clear();
  /// Appends a row of either kind.
  void append(const Rows& source, size_t r);
  void append(const Rows& source);
  /// Appends a row that is missing: NaN in every column, or if sparse in the first alone.
  void append_blank();
  /// Appends a row given by its rising column indices and their values.
  void append_entries(std::span<const std::uint32_t> indices, std::span<const float> values);
  /// Appends a sparse row of (column, value) pairs in any order, which it sorts. Values of one column are summed.
  void append_unsorted(std::vector<std::pair<std::uint32_t, float>>& entries);

 private:
  bool sparse_ = false;
  Matrix dense_;
  std::vector<size_t> starts_{0};
  std::vector<std::uint32_t> indices_;
  std::vector<float> values_;
};

/// The same values, sparse, with rows and columns exchanged.
RowStore transposed_sparse(const Rows& rows);

/// Whether a row is missing as a whole: it stores something, and all of that is NaN.
bool is_blank(std::span<const float> stored);
bool has_gap(std::span<const float> stored);

/// As by std::floor, which is slow on the oldest x86-64 that we compile for.
inline bool is_whole_number(float value) {
  const float size = std::abs(value);
  return (size >= 0x1p23F) | (size + 0x1p23F - 0x1p23F == size);
}

/// Rows of one view or target, with the marks of its mask.
struct Input {
  Rows values;
  /// 0 for a row that is absent. Otherwise 1, or for a target in training, its weight. Empty if all are 1.
  std::span<const float> present;
  Rows gaps{};  ///< sparse: the cells that are missing, whose values are 0. No rows if none can be

  bool has(size_t r) const { return present.empty() || present[r] != 0; }
  float weight(size_t r) const { return present.empty() ? 1 : present[r]; }
  /// The columns that are missing in row `r`, rising.
  std::span<const std::uint32_t> gaps_in(size_t r) const { return gaps.indices(r); }
  Input slice(size_t first, size_t count) const;
  /// One row, with NaN where a cell is missing, and everywhere if it is absent.
  void copy_cells(size_t r, std::span<float> target) const;
  /// Sets the cells of `target` that are missing here.
  void fill_gaps(Window target, float value) const;
  /// Zeroes the rows of `target` that are absent here.
  void clear_absent(Window target) const;
};

/// The owner of an Input.
struct OwnedInput {
  RowStore values;
  std::vector<float> present;
  RowStore gaps{0, true};

  Input window() const { return {values.window(), present, gaps.rows() > 0 ? gaps.window() : Rows()}; }
  void append(const Input& source, size_t r);
  void append(const Input& source);
  /// Only whether that row is present, and its gaps.
  void append_marks(const Input& source, size_t r);
  void clear();
};

/// A copy without the rows that are absent.
RowStore present_rows(const Input& input);

/// The rows [first, first + count) of each field.
std::vector<Input> slice_all(std::span<const Input> inputs, size_t first, size_t count);

}  // namespace manywing
