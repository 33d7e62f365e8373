#include "core/rows.h"

#include <array>
#include <cmath>
#include <numeric>
#include <queue>

namespace manywing {

size_t find_nonzeros(std::span<const float> values, std::uint8_t* places) {
  int zeros = 0;
  for (const float value : values) zeros |= static_cast<int>(value == 0);
  if (zeros == 0) {
    std::iota(places, places + values.size(), 0);
    return values.size();
  }
  size_t count = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    places[count] = static_cast<std::uint8_t>(i);
    count += values[i] != 0 ? 1 : 0;
  }
  return count;
}

Rows Rows::slice(size_t first, size_t count) const {
  if (!is_sparse()) return dense_.slice_rows(first, count);
  return SparseWindow{sparse_.starts + first, sparse_.indices, sparse_.values, count, sparse_.columns};
}

size_t Rows::most_values(size_t count) const {
  if (!is_sparse()) return std::min(count, rows()) * columns();
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> longest;
  size_t total = 0;
  for (size_t r = 0; r < rows(); ++r) {
    longest.push(values(r).size());
    total += values(r).size();
    if (longest.size() <= count) continue;
    total -= longest.top();
    longest.pop();
  }
  return total;
}

void Rows::copy_row(size_t r, std::span<float> target) const {
  if (!is_sparse()) {
    std::copy_n(dense_.row(r).data(), dense_.columns, target.data());
    return;
  }
  std::ranges::fill(target, 0.0F);
  for_each_nonzero(r, [&](size_t column, float value) { target[column] = value; });
}

void Rows::copy_to(Window target) const {
  for (size_t r = 0; r < rows(); ++r) copy_row(r, target.row(r));
}

Rows RowStore::window() const {
  if (!sparse_) return dense_.window();
  return SparseWindow{starts_.data(), indices_.data(), values_.data(), rows(), columns()};
}

std::span<float> RowStore::values(size_t r) {
  if (!sparse_) return dense_.row(r);
  return std::span(values_).subspan(starts_[r], starts_[r + 1] - starts_[r]);
}

size_t RowStore::bytes() const {
  return sizeof(float) * stored_values() + sizeof(std::uint32_t) * indices_.size() +
         sizeof(size_t) * (starts_.size() - 1);
}

RowStore::Contents RowStore::resize(size_t rows, size_t entries) {
  reserve(rows, entries);
  if (!sparse_) {
    dense_.resize_rows(rows);
    return {{}, {}, dense_.flat()};
  }
  starts_.resize(rows + 1);
  indices_.resize(entries);
  values_.resize(entries);
  return {std::span(starts_).subspan(1), indices_, values_};
}

void RowStore::reserve(size_t rows, size_t entries) {
  if (!sparse_) {
    dense_.reserve_rows(rows);
    return;
  }
  starts_.reserve(rows + 1);
  indices_.reserve(entries);
  values_.reserve(entries);
}

void RowStore::clear() {
  dense_.resize_rows(0);
  starts_.resize(1);
  indices_.clear();
  values_.clear();
}

void RowStore::append(const Rows& source, size_t r) {
  if (source.is_sparse()) {
    append_entries(source.indices(r), source.values(r));
  } else if (!sparse_) {
    dense_.append_row(source.values(r));
  } else {
    source.for_each_nonzero(r, [&](size_t column, float value) {
      indices_.push_back(static_cast<std::uint32_t>(column));
      values_.push_back(value);
    });
    starts_.push_back(values_.size());
  }
}

void RowStore::append(const Rows& source) {
  for (size_t r = 0; r < source.rows(); ++r) append(source, r);
}

void RowStore::append_blank() {
  if (sparse_) return append_entries(std::array{0U}, std::array{std::nanf("")});
  dense_.append_row(std::vector(columns(), std::nanf("")));
}

void RowStore::append_entries(std::span<const std::uint32_t> indices, std::span<const float> values) {
  if (sparse_) {
    indices_.insert(indices_.end(), indices.begin(), indices.end());
    values_.insert(values_.end(), values.begin(), values.end());
    starts_.push_back(values_.size());
    return;
  }
  const size_t r = dense_.rows();
  dense_.resize_rows(r + 1);
  for (size_t i = 0; i < indices.size(); ++i) dense_(r, indices[i]) = values[i];
}

void RowStore::append_unsorted(std::vector<std::pair<std::uint32_t, float>>& entries) {
  const auto column_of = &std::pair<std::uint32_t, float>::first;
  if (!std::ranges::is_sorted(entries, {}, column_of)) std::ranges::stable_sort(entries, {}, column_of);
  for (const auto& [column, value] : entries) {
    if (values_.size() > starts_.back() && indices_.back() == column) {
      values_.back() += value;
    } else {
      indices_.push_back(column);
      values_.push_back(value);
    }
  }
  starts_.push_back(values_.size());
}

RowStore transposed_sparse(const Rows& rows) {
  std::vector<size_t> next(rows.columns() + 1);
  for (size_t r = 0; r < rows.rows(); ++r) {
    rows.for_each_nonzero(r, [&](size_t column, float /*value*/) { ++next[column + 1]; });
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  RowStore result(rows.rows(), true);
  const RowStore::Contents contents = result.resize(rows.columns(), next.back());
  std::copy(next.begin() + 1, next.end(), contents.ends.begin());
  for (size_t r = 0; r < rows.rows(); ++r) {
    rows.for_each_nonzero(r, [&](size_t column, float value) {
      contents.indices[next[column]] = static_cast<std::uint32_t>(r);
      contents.values[next[column]++] = value;
    });
  }
  return result;
}

bool is_blank(std::span<const float> stored) {
  return !stored.empty() && std::ranges::all_of(stored, [](float value) { return std::isnan(value); });
}

bool has_gap(std::span<const float> stored) {
  int gaps = 0;  // Without a branch, the loop is vectorised.
  for (const float value : stored) gaps |= std::isnan(value) ? 1 : 0;
  return gaps != 0;
}

Input Input::slice(size_t first, size_t count) const {
  return {values.slice(first, count), present.empty() ? present : present.subspan(first, count),
          gaps.is_sparse() ? gaps.slice(first, count) : gaps};
}

void Input::copy_cells(size_t r, std::span<float> target) const {
  constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();
  values.copy_row(r, target);
  if (!has(r)) std::ranges::fill(target, kUnknown);
  for (const std::uint32_t column : gaps_in(r)) target[column] = kUnknown;
}

void Input::fill_gaps(Window target, float value) const {
  for (size_t r = 0; r < gaps.rows(); ++r) {
    for (const std::uint32_t column : gaps_in(r)) target(r, column) = value;
  }
}

void Input::clear_absent(Window target) const {
  for (size_t r = 0; r < present.size(); ++r) {
    if (present[r] == 0) std::ranges::fill(target.row(r), 0.0F);
  }
}

void OwnedInput::append(const Input& source, size_t r) {
  values.append(source.values, r);
  append_marks(source, r);
}

void OwnedInput::append_marks(const Input& source, size_t r) {
  if (!source.present.empty()) present.push_back(source.present[r]);
  if (source.gaps.is_sparse()) gaps.append(source.gaps, r);
}

void OwnedInput::append(const Input& source) {
  for (size_t r = 0; r < source.values.rows(); ++r) append(source, r);
}

void OwnedInput::clear() {
  values.clear();
  present.clear();
  gaps.clear();
}

RowStore present_rows(const Input& input) {
  RowStore rows(input.values.columns(), input.values.is_sparse());
  for (size_t r = 0; r < input.values.rows(); ++r) {
    if (input.has(r)) rows.append(input.values, r);
  }
  return rows;
}

std::vector<Input> slice_all(std::span<const Input> inputs, size_t first, size_t count) {
  std::vector<Input> slices;
  for (const Input& input : inputs) slices.push_back(input.slice(first, count));
  return slices;
}

}  // namespace manywing
