#include "training/ordered_gradient.h"

#include <utility>

namespace manywing {

OrderedGradient::OrderedGradient(std::vector<Trainable> arrays, Collective& collective)
    : Gradient(std::move(arrays), collective, false),
      starts_(cut(collective.size())),
      outgoing_(collective.size()),
      incoming_(collective.size()),
      cursors_(collective.size()) {}

Factors::Columns OrderedGradient::slice_of(size_t array, size_t rank) const {
  return {row_at(array, starts_[rank]), row_at(array, starts_[rank + 1])};
}

void OrderedGradient::add_products(const Matrix& parameter, const Rows& left, ConstView right) {
  post({index_of(parameter), Factors::kind_of(left)}, left, right);
}

void OrderedGradient::add_rows(const Matrix& parameter, ConstView rows) {
  post({index_of(parameter), Factors::Left::kOnes}, {}, rows);
}

void OrderedGradient::post(Call call, const Rows& left, ConstView right) {
  calls_.push_back(call);
  for (size_t rank = 0; rank < outgoing_.size(); ++rank) {
    const Factors::Columns slice = slice_of(call.array, rank);
    if (slice.count() == 0) continue;
    Bytes& message = outgoing_[rank];
    const size_t used = message.size() / sizeof(float);
    message.resize((used + Factors::most_words(call.left, left, slice, right)) * sizeof(float));
    auto* words = reinterpret_cast<float*>(message.data());
    message.resize((Factors::write(call.left, left, slice, right, words + used) - words) * sizeof(float));
  }
}

void OrderedGradient::end_batch() {
  collective().exchange(outgoing_, incoming_);
  std::ranges::transform(incoming_, cursors_.begin(),
                         [](const Bytes& message) { return reinterpret_cast<const float*>(message.data()); });
  for (const Call call : calls_) {
    Write write = claim(call.array);
    const Factors::Columns slice = slice_of(call.array, collective().rank());
    if (slice.count() == 0) continue;
    const View target = of(call.array).slice_rows(slice.first, slice.count());
    // Ranks hold the batch's rows in order.
    for (const float*& cursor : cursors_) {
      Factors(call.left, target.rows, target.columns, cursor).multiply(0, target, std::exchange(write, Write::kAdd));
    }
  }
  calls_.clear();
  for (Bytes& message : outgoing_) message.clear();
}

void OrderedGradient::finish() {
  close_sum();
  collective().share_slices(flat(), starts_);
}

}  // namespace manywing
