#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <new>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/rounding.h"

namespace manywing {

using std::size_t;

struct Range {
  size_t first = 0;
  size_t end = 0;

  size_t count() const { return end - first; }
  /// What lies in `other` too. If that is nothing, it is still within `other`.
  Range within(Range other) const {
    return {std::clamp(first, other.first, other.end), std::clamp(end, other.first, other.end)};
  }
  /// Of `parts` nearly equal ones. The longer ones tend to come first.
  Range part(size_t index, size_t parts) const {
    return {first + divided_up(index * count(), parts), first + divided_up((index + 1) * count(), parts)};
  }
  template <class Values>
  auto of(Values&& values) const {
    return std::span(values).subspan(first, count());
  }
  bool operator==(const Range&) const = default;
};

/// A window on row-major floats that something else owns. Rows start `stride` floats apart.
template <class T>
struct BasicWindow {
  T* data = nullptr;
  size_t rows = 0;
  size_t columns = 0;
  size_t stride = 0;

  constexpr std::span<T> row(size_t r) const { return {data + r * stride, columns}; }
  /// All values, of a window that has no gaps between its rows.
  constexpr std::span<T> flat() const { return {data, rows * columns}; }
  constexpr T& operator()(size_t r, size_t c) const { return data[r * stride + c]; }
  constexpr BasicWindow slice_rows(size_t first, size_t count) const {
    return {data + first * stride, count, columns, stride};
  }
  constexpr BasicWindow slice_columns(size_t first, size_t count) const { return {data + first, rows, count, stride}; }
  BasicWindow slice_rows(Range range) const { return slice_rows(range.first, range.count()); }
  /// Rows `first`, `first + 2`, ... of an even number of rows.
  BasicWindow alternate_rows(size_t first) const { return {data + first * stride, rows / 2, columns, 2 * stride}; }
  constexpr operator BasicWindow<const T>() const requires(!std::is_const_v<T>) {
    return {data, rows, columns, stride};
  }
};

using Window = BasicWindow<float>;
using ConstWindow = BasicWindow<const float>;

template <class T>
constexpr BasicWindow<T> as_row(std::span<T> values) {
  return {values.data(), 1, values.size(), values.size()};
}

template <class T>
BasicWindow<T> as_column(std::span<T> values) {
  return {values.data(), values.size(), 1, 1};
}

/// The first, among equals.
inline size_t index_of_largest(std::span<const float> values) {
  return static_cast<size_t>(std::ranges::max_element(values) - values.begin());
}

inline void fill(Window target, float value) {
  for (size_t r = 0; r < target.rows; ++r) std::ranges::fill(target.row(r), value);
}

inline void copy(ConstWindow source, Window target) {
  for (size_t r = 0; r < source.rows; ++r) std::copy_n(source.row(r).data(), source.columns, target.row(r).data());
}

/// While it lives, it is told of the bytes that this thread is about to take for matrices, or has given back. It may
/// throw to refuse them.
class MemoryCounter {
 public:
  MemoryCounter() : outer_(std::exchange(current_, this)) {}
  virtual ~MemoryCounter() { current_ = outer_; }
  MemoryCounter(const MemoryCounter&) = delete;
  MemoryCounter& operator=(const MemoryCounter&) = delete;

  enum class Use { kWork, kWeights };
  static void tell(double bytes, Use use = Use::kWork) {
    if (current_ != nullptr) current_->count(bytes, use);
  }

 private:
  virtual void count(double bytes, Use use) = 0;

  static inline thread_local MemoryCounter* current_ = nullptr;
  MemoryCounter* outer_;
};

/// Starts every buffer on a cache line, so that vector loads of whole rows do not straddle two.
template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  CacheLineAllocator() = default;
  template <class U>
  explicit CacheLineAllocator(const CacheLineAllocator<U>& /*other*/) {}
  T* allocate(size_t count) {
    MemoryCounter::tell(static_cast<double>(count) * sizeof(T));
    return static_cast<T*>(::operator new(count * sizeof(T), kAlignment));
  }
  void deallocate(T* pointer, size_t count) {
    MemoryCounter::tell(-static_cast<double>(count) * sizeof(T));
    ::operator delete(pointer, kAlignment);
  }
  bool operator==(const CacheLineAllocator&) const = default;
};

/// For whatever may grow large, so that a MemoryCounter sees it.
template <class T>
using Buffer = std::vector<T, CacheLineAllocator<T>>;
using Floats = Buffer<float>;

/// Owns a contiguous row-major matrix. It starts as zeros.
class Matrix {
 public:
  Matrix() = default;
  Matrix(size_t rows, size_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}
  explicit Matrix(ConstWindow source) : Matrix(source.rows, source.columns) { copy(source, window()); }

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  size_t size() const { return values_.size(); }

  Window window() { return top(rows_); }
  ConstWindow window() const { return top(rows_); }
  /// The first `rows` rows: scratch space is sized for the largest batch and used for smaller ones.
  Window top(size_t rows) { return {values_.data(), rows, columns_, columns_}; }
  ConstWindow top(size_t rows) const { return {values_.data(), rows, columns_, columns_}; }
  std::span<float> flat() { return values_; }
  std::span<const float> flat() const { return values_; }
  std::span<float> row(size_t r) { return window().row(r); }
  std::span<const float> row(size_t r) const { return window().row(r); }
  float& operator()(size_t r, size_t c) { return values_[r * columns_ + c]; }
  float operator()(size_t r, size_t c) const { return values_[r * columns_ + c]; }

  void reserve_rows(size_t rows) { values_.reserve(rows * columns_); }
  void resize_rows(size_t rows) {
    rows_ = rows;
    values_.resize(rows * columns_);
  }
  void append_row(std::span<const float> values) {
    // With an allocator of its own, a vector inserts one value at a time.
    resize_rows(rows_ + 1);
    std::copy_n(values.data(), columns_, row(rows_ - 1).data());
  }
  void append_rows(ConstWindow source) {
    for (size_t r = 0; r < source.rows; ++r) append_row(source.row(r));
  }

  bool operator==(const Matrix& other) const = default;

 private:
  size_t rows_ = 0;
  size_t columns_ = 0;
  Floats values_;
};

inline Matrix transposed(ConstWindow matrix) {
  Matrix result(matrix.columns, matrix.rows);
  for (size_t r = 0; r < matrix.rows; ++r) {
    for (size_t c = 0; c < matrix.columns; ++c) result(c, r) = matrix(r, c);
  }
  return result;
}

inline Matrix rows_at(ConstWindow matrix, std::span<const std::uint32_t> indices) {
  Matrix result(0, matrix.columns);
  result.reserve_rows(indices.size());
  for (const std::uint32_t r : indices) result.append_row(matrix.row(r));
  return result;
}

/// Matrices by name.
using Arrays = std::map<std::string, Matrix, std::less<>>;

inline bool has_shape(const Arrays& arrays, const std::string& name, size_t rows, size_t columns) {
  const auto found = arrays.find(name);
  return found != arrays.end() && found->second.rows() == rows && found->second.columns() == columns;
}

}  // namespace manywing
