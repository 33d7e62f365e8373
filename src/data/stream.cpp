#include "data/stream.h"

namespace manywing {

Deal::Deal(size_t rows, size_t held_out, size_t batch_size, size_t split_seed, size_t ranks, size_t test_rows)
    : rows_(rows),
      held_out_(held_out),
      test_rows_(test_rows),
      lanes_(std::max<size_t>(1, std::min(batch_size, training_rows()))),
      ranks_(ranks),
      order_(Key(split_seed).with("deal"), rows) {}

Deal::Seat Deal::seat(size_t row) const {
  const size_t position = order_(row);
  if (position < held_out_) return {true, position % ranks_, 0, 0};
  if (position >= rows_ - test_rows_) return {false, ranks_, 0, 0};
  const size_t lane = (position - held_out_) % lanes_;
  return {false, lane * ranks_ / lanes_, lane, (position - held_out_) / lanes_};
}

std::vector<std::uint32_t> Deal::list(bool held_out) const {
  Deal alone = *this;
  alone.ranks_ = 1;
  return alone.list(held_out, 0);
}

std::vector<std::uint32_t> Deal::list(bool held_out, size_t rank) const {
  std::vector<std::uint32_t> found;
  for (std::uint32_t row = 0; row < rows_; ++row) {
    const Seat where = seat(row);
    if (where.held_out == held_out && where.owner == rank) found.push_back(row);
  }
  return found;
}

Stream::Stream(const Deal& deal, size_t rank)
    : deal_(deal),
      first_lane_(deal.first_lane(rank)),
      shard_rows_(deal.list(false, rank)),
      slots_(deal.first_lane(rank + 1) - first_lane_),
      rows_(slots_.size()) {
  slot_of_seat_.resize(steps() * lanes());
  for (std::uint32_t slot = 0; slot < shard_rows_.size(); ++slot) {
    const Deal::Seat seat = deal.seat(shard_rows_[slot]);
    slot_of_seat_[seat.place * lanes() + seat.lane - first_lane_] = slot;
  }
}

Batch Stream::batch(Key epoch, size_t step) {
  size_t count = 0;
  for (; count < lanes(); ++count) {
    const size_t lane = first_lane_ + count;
    if (step >= deal_.lane_length(lane)) break;  // The longer lanes come first.
    const size_t place = Permutation(epoch.with(lane), deal_.lane_length(lane))(step);
    slots_[count] = slot_of_seat_[place * lanes() + count];
    rows_[count] = shard_rows_[slots_[count]];
  }
  const size_t global_rows = std::min(deal_.lanes(), deal_.training_rows() - step * deal_.lanes());
  return {std::span(slots_).first(count), std::span(rows_).first(count), global_rows};
}

BatchBuffer::BatchBuffer(Input shard, size_t most_rows)
    : shard_(shard), batch_{RowStore(shard.values.columns(), shard.values.is_sparse()), {}} {
  size_t longest = 0;
  for (size_t r = 0; r < shard.values.rows(); ++r) longest = std::max(longest, shard.values.values(r).size());
  batch_.values.reserve(most_rows, most_rows * longest);
  batch_.present.reserve(most_rows);
}

Field& BatchBuffer::gather(std::span<const std::uint32_t> slots) {
  batch_.clear();
  for (size_t i = 0; i < slots.size(); ++i) {
    // The rows lie anywhere in a shard that is larger than the cache.
    constexpr size_t kAhead = 2;
    const auto later = shard_.values.values(slots[std::min(i + kAhead, slots.size() - 1)]);
    for (size_t column = 0; column < std::min<size_t>(later.size(), 256); column += 16)
      __builtin_prefetch(&later[column]);
    batch_.append(shard_, slots[i]);
  }
  return batch_;
}

}  // namespace manywing
