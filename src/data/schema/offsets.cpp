#include "data/schema/offsets.h"

#include <cmath>

namespace manywing {
namespace {

class LessOffsets final : public DerivedArray {
 public:
  LessOffsets(SharedArray array, std::span<const double> offsets) : DerivedArray(std::move(array)), offsets_(offsets) {}

  bool is_sparse() const override { return false; }
  bool has_fill_value() const override { return base().has_fill_value(); }

  RowStore read(size_t first, size_t count) const override {
    const std::vector<double> exact = base().read_exact(first, count);
    Matrix rows(count, columns());
    for (size_t r = 0; r < count; ++r) {
      for (size_t c = 0; c < rows.columns(); ++c)
        rows(r, c) = static_cast<float>(exact[r * rows.columns() + c] - offsets_[c]);
    }
    return RowStore(std::move(rows));
  }

 private:
  std::span<const double> offsets_;
};

/// The median, if most values are so near it that float32 has fewer than a few hundred steps for them. Otherwise 0.
double offset_for(std::vector<double> values) {
  constexpr double kNear = 3e-5;
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  const double median = *middle;
  size_t near = 0;
  bool differ = false;
  bool lose_digits = false;
  for (const double value : values) {
    if (std::abs(value - median) > kNear * std::abs(median)) continue;
    ++near;
    differ = differ || value != median;
    lose_digits = lose_digits || static_cast<float>(value) != value;
  }
  // Sorted rows may start with a run of one value.
  constexpr double kLargestExactWhole = 0x1p24;
  const bool may_differ = differ || std::abs(median) > kLargestExactWhole;
  return 2 * near > values.size() && may_differ && lose_digits ? median : 0;
}

bool ignores_origin(const Encoding& encoding) {
  if (encoding.transforms.empty()) return true;
  const std::string_view first = encoding.transforms.front().type->name;
  return first == "standardize" || first == "unskew" || first == "whiten" || first == "pca" || first == "rbf";
}

}  // namespace

std::vector<double> find_offsets(const Encoding& encoding, const Array& array, const Split& split) {
  constexpr size_t kMostValues = 1 << 16;
  constexpr size_t kFewestRows = 16;
  const bool may_need_them = encoding.domain == Domain::kReal && array.holds_doubles() && !array.is_sparse();
  if (!may_need_them || !ignores_origin(encoding) || split.rows() == 0) return {};
  const size_t columns = array.columns();
  const size_t first = split.file_row(0);
  const size_t count = std::min(std::max(kMostValues / columns, kFewestRows), array.rows() - first);
  const std::vector<double> block = array.read_exact(first, count);
  std::vector<double> offsets;
  for (size_t c = 0; c < columns; ++c) {
    std::vector<double> values;
    for (size_t index = 0; index < split.rows() && split.file_row(index) < first + count; ++index) {
      const double value = block[(split.file_row(index) - first) * columns + c];
      if (std::isfinite(value)) values.push_back(value);
    }
    offsets.push_back(offset_for(std::move(values)));
  }
  return std::cmp_equal(std::ranges::count(offsets, 0.0), columns) ? std::vector<double>() : offsets;
}

SharedArray less_offsets(SharedArray array, std::span<const double> offsets) {
  return offsets.empty() || array->holds_text() ? array : std::make_shared<LessOffsets>(std::move(array), offsets);
}

void add_offsets(std::span<const double> offsets, std::span<double> rows) {
  for (size_t i = 0; i < rows.size() && !offsets.empty(); ++i) rows[i] += offsets[i % offsets.size()];
}

}  // namespace manywing
