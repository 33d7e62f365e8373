#include "numpy_arrays.h"

#include "core/errors.h"

namespace manywing {
namespace {

using nanobind::dtype;

/// Calls `visit` with a pointer of the array's own type, or else `otherwise`.
template <class Visit, class Otherwise>
void with_values(const NumPy& array, const Visit& visit, const Otherwise& otherwise) {
  const auto type = array.dtype();
  if (type == dtype<float>()) return visit(static_cast<const float*>(array.data()));
  if (type == dtype<double>()) return visit(static_cast<const double*>(array.data()));
  if (type == dtype<std::int64_t>()) return visit(static_cast<const std::int64_t*>(array.data()));
  if (type == dtype<std::int32_t>()) return visit(static_cast<const std::int32_t*>(array.data()));
  if (type == dtype<std::uint8_t>() || type == dtype<bool>())
    return visit(static_cast<const std::uint8_t*>(array.data()));
  otherwise();
}

template <class Visit>
void with_values(const NumPy& array, const Visit& visit) {
  with_values(array, visit, [] { expect(false, "the package converts other types"); });
}

/// Some values of an array with one axis.
template <class T>
std::vector<T> slice_of(const NumPy& array, std::int64_t first, std::int64_t end) {
  std::vector<T> slice(static_cast<size_t>(end - first));
  const std::int64_t stride = array.stride(0);
  with_values(array, [&](const auto* values) {
    for (std::int64_t i = first; i < end; ++i) slice[i - first] = static_cast<T>(values[i * stride]);
  });
  return slice;
}

class DenseArray final : public Array {
 public:
  DenseArray(std::string where, NumPy values) : where_(std::move(where)), values_(std::move(values)) {
    expect(values_.ndim() == 2, "the package gives an array two axes");
    require_size_within_limits();
  }

  std::string where() const override { return where_; }
  size_t rows() const override { return values_.shape(0); }
  size_t columns() const override { return values_.shape(1); }
  bool holds_doubles() const override { return values_.dtype() != dtype<float>() && values_.itemsize() > 1; }

  RowStore read(size_t first, size_t count) const override {
    Matrix block(count, columns());
    copy_rows(first, block.window());
    return RowStore(std::move(block));
  }

  std::vector<double> read_exact(size_t first, size_t count) const override {
    std::vector<double> block(count * columns());
    copy_rows(first, BasicWindow<double>{block.data(), count, columns(), columns()});
    return block;
  }

 private:
  template <class T>
  void copy_rows(size_t first, BasicWindow<T> target) const {
    // In Fortran's order, so many columns' lines stay in the cache from one row to the next.
    constexpr size_t kPanel = 64;
    const std::int64_t row_stride = values_.stride(0);
    const std::int64_t column_stride = values_.stride(1);
    const size_t panel = column_stride == 1 ? target.columns : kPanel;
    with_values(values_, [&](const auto* values) {
      for (size_t start = 0; start < target.columns; start += panel) {
        const size_t end = std::min(start + panel, target.columns);
        for (size_t r = 0; r < target.rows; ++r) {
          const auto* row = values + static_cast<std::int64_t>(first + r) * row_stride;
          for (size_t c = start; c < end; ++c)
            target(r, c) = static_cast<T>(row[static_cast<std::int64_t>(c) * column_stride]);
        }
      }
    });
  }

  std::string where_;
  NumPy values_;
};

class CsrArray final : public Array {
 public:
  CsrArray(std::string where, NumPy values, NumPy indices, NumPy starts, size_t columns)
      : where_(std::move(where)),
        values_(std::move(values)),
        indices_(std::move(indices)),
        starts_(std::move(starts)),
        columns_(columns) {
    if (values_.ndim() != 1 || indices_.ndim() != 1 || starts_.ndim() != 1 || starts_.size() == 0) refuse_layout();
    require_size_within_limits();
  }

  std::string where() const override { return where_; }
  size_t rows() const override { return starts_.size() - 1; }
  size_t columns() const override { return columns_; }
  bool is_sparse() const override { return true; }

  RowStore read(size_t first, size_t count) const override {
    const auto starts = slice_of<std::int64_t>(starts_, std::int64_t(first), std::int64_t(first + count + 1));
    const size_t stored = std::min(values_.size(), indices_.size());
    if (!std::ranges::is_sorted(starts) || starts.front() < 0 || std::cmp_greater(starts.back(), stored))
      refuse_layout();
    const auto indices = slice_of<std::int64_t>(indices_, starts.front(), starts.back());
    const auto values = slice_of<float>(values_, starts.front(), starts.back());

    RowStore block(columns_, true);
    block.reserve(count, values.size());
    std::vector<std::pair<std::uint32_t, float>> entries;
    for (size_t r = 0; r < count; ++r) {
      entries.clear();
      for (std::int64_t i = starts[r] - starts[0]; i < starts[r + 1] - starts[0]; ++i) {
        require_column(first + r, indices[i]);
        if (values[i] != 0) entries.emplace_back(indices[i], values[i]);
      }
      block.append_unsorted(entries);
    }
    return block;
  }

  std::vector<double> read_exact(size_t first, size_t count) const override {
    read(first, count);  // It checks the layout.
    const auto starts = slice_of<std::int64_t>(starts_, std::int64_t(first), std::int64_t(first + count + 1));
    std::vector<double> block(count * columns_);
    for (size_t r = 0; r < count; ++r) {
      const auto indices = slice_of<size_t>(indices_, starts[r], starts[r + 1]);
      const auto values = slice_of<double>(values_, starts[r], starts[r + 1]);
      for (size_t i = 0; i < values.size(); ++i) block[r * columns_ + indices[i]] += values[i];
    }
    return block;
  }

 private:
  [[noreturn]] void refuse_layout() const {
    refuse("{} is no sound CSR matrix: its indptr must rise, and stay within its indices and data.", where_);
  }

  std::string where_;
  NumPy values_;
  NumPy indices_;
  NumPy starts_;
  size_t columns_;
};

}  // namespace

bool is_native(const NumPy& array) {
  bool is_aligned = false;
  const auto look = [&](const auto* values) {
    is_aligned = reinterpret_cast<std::uintptr_t>(values) % sizeof(*values) == 0;
  };
  with_values(array, look, [] {});
  return is_aligned;
}

std::shared_ptr<const Array> dense_array(std::string where, NumPy values) {
  return std::make_shared<DenseArray>(std::move(where), std::move(values));
}

std::shared_ptr<const Array> csr_array(std::string where, NumPy values, NumPy indices, NumPy starts, size_t columns) {
  return std::make_shared<CsrArray>(std::move(where), std::move(values), std::move(indices), std::move(starts),
                                    columns);
}

}  // namespace manywing
