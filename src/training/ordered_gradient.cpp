#include "training/ordered_gradient.h"

#include <utility>

#include "kernels/vectors.h"

// A message is made of four-byte words. For each call that touches the receiver's slice it has the number of rows, the
// right factor, and the slice's columns of the left factor: dense, or for each row a count and that many entries.
namespace manywing {
namespace {

struct Entry {
  std::uint32_t column;
  float value;
};

template <class T>
const T* take(const char*& message, size_t count) {
  return reinterpret_cast<const T*>(std::exchange(message, message + count * sizeof(T)));
}

ConstView take_matrix(const char*& message, size_t rows, size_t columns) {
  return {take<float>(message, rows * columns), rows, columns, columns};
}

}  // namespace

OrderedGradient::OrderedGradient(std::vector<Trainable> arrays, Collective& collective)
    : Gradient(std::move(arrays)),
      collective_(&collective),
      outgoing_(collective.size()),
      incoming_(collective.size()),
      cursors_(collective.size()) {
  // Equal shares, each moved back to the start of a row.
  for (size_t rank = 0, array = 0; rank < collective.size(); ++rank) {
    const size_t share = flat().size() * rank / collective.size();
    while (array + 1 < this->arrays().size() && offset(array + 1) <= share) ++array;
    const View values = of(array);
    starts_.push_back(offset(array) + std::min(values.rows, (share - offset(array)) / values.columns) * values.columns);
  }
  starts_.push_back(flat().size());
}

std::pair<size_t, size_t> OrderedGradient::rows_of(size_t array, size_t rank) const {
  const Matrix& shape = *arrays()[array].values;
  const auto row_at = [&](size_t start) {
    return (std::clamp(start, offset(array), offset(array) + shape.size()) - offset(array)) / shape.columns();
  };
  return {row_at(starts_[rank]), row_at(starts_[rank + 1])};
}

void OrderedGradient::add_products(const Matrix& parameter, const Rows& left, ConstView right) {
  post({index_of(parameter), left.is_sparse() ? Left::kSparse : Left::kDense}, left, right);
}

void OrderedGradient::add_rows(const Matrix& parameter, ConstView rows) {
  post({index_of(parameter), Left::kOnes}, {}, rows);
}

void OrderedGradient::post(Call call, const Rows& left, ConstView right) {
  calls_.push_back(call);
  for (size_t rank = 0; rank < outgoing_.size(); ++rank) {
    const auto [first, end] = rows_of(call.array, rank);
    if (first == end) continue;
    Bytes& message = outgoing_[rank];
    pack_value(message, static_cast<std::uint32_t>(right.rows));
    for (size_t r = 0; r < right.rows; ++r) pack(message, right.row(r));
    for (size_t r = 0; r < right.rows && call.left == Left::kDense; ++r)
      pack(message, left.values(r).subspan(first, end - first));
    for (size_t r = 0; r < right.rows && call.left == Left::kSparse; ++r) {
      const auto indices = left.indices(r);
      const auto from = std::ranges::lower_bound(indices, first) - indices.begin();
      const auto to = std::ranges::lower_bound(indices, end) - indices.begin();
      pack_value(message, static_cast<std::uint32_t>(to - from));
      for (auto i = from; i < to; ++i)
        pack_value(message, Entry{static_cast<std::uint32_t>(indices[i] - first), left.values(r)[i]});
    }
  }
}

void OrderedGradient::add_posted(Call call, const char*& message, View slice, Write write) const {
  const size_t rows = *take<std::uint32_t>(message, 1);
  const ConstView right = take_matrix(message, rows, slice.columns);
  if (call.left == Left::kDense) {
    return Multiplier(Multiplier::Engine::kOrdered)
        .sum_outer_products(take_matrix(message, rows, slice.rows), right, slice, write);
  }
  if (write == Write::kReplace) fill(slice, 0);
  for (size_t r = 0; r < rows; ++r) {
    if (call.left == Left::kOnes) {
      add_scaled(right.row(r), 1, slice.row(0));
      continue;
    }
    const size_t count = *take<std::uint32_t>(message, 1);
    for (const Entry& entry : std::span(take<Entry>(message, count), count))
      add_scaled(right.row(r), entry.value, slice.row(entry.column));
  }
}

void OrderedGradient::end_batch() {
  collective_->exchange(outgoing_, incoming_);
  std::ranges::transform(incoming_, cursors_.begin(), [](const Bytes& message) { return message.data(); });
  for (const Call call : calls_) {
    Write write = claim(call.array);
    const auto [first, end] = rows_of(call.array, collective_->rank());
    if (first == end) continue;
    // Ranks hold the batch's rows in order.
    for (const char*& cursor : cursors_)
      add_posted(call, cursor, of(call.array).slice_rows(first, end - first), std::exchange(write, Write::kAdd));
  }
  calls_.clear();
  for (Bytes& message : outgoing_) message.clear();
}

void OrderedGradient::finish() {
  close_sum();
  collective_->share_slices(flat(), starts_);
}

}  // namespace manywing
