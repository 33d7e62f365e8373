#include "data/stream.h"

namespace manywing {

RowAssignment::RowAssignment(size_t rows, size_t validation_rows, size_t batch_size, size_t split_seed, size_t ranks,
                             size_t test_rows)
    : rows_(rows),
      validation_rows_(validation_rows),
      test_rows_(test_rows),
      lanes_(std::max<size_t>(1, std::min(batch_size, training_rows()))),
      ranks_(ranks),
      order_(Key(split_seed).with("deal"), rows) {}

RowAssignment::Entry RowAssignment::of(size_t row) const {
  const size_t position = order_(row);
  if (position < validation_rows_) return {Use::kValidation, position % ranks_};
  if (position >= rows_ - test_rows_) return {Use::kTest};
  const size_t lane = (position - validation_rows_) % lanes_;
  return {Use::kTraining, lane * ranks_ / lanes_, lane, (position - validation_rows_) / lanes_};
}

std::vector<std::uint32_t> RowAssignment::rows_for(Use use, std::optional<size_t> rank) const {
  std::vector<std::uint32_t> found;
  for (std::uint32_t row = 0; row < rows_; ++row) {
    const Entry entry = of(row);
    if (entry.use == use && entry.owner == rank.value_or(entry.owner)) found.push_back(row);
  }
  return found;
}

Stream::Stream(const RowAssignment& assignment, size_t rank)
    : assignment_(assignment),
      first_lane_(assignment.first_lane(rank)),
      shard_rows_(assignment.rows_for(RowAssignment::Use::kTraining, rank)),
      shard_indices_(assignment.first_lane(rank + 1) - first_lane_),
      rows_(shard_indices_.size()) {
  shard_index_at_.resize(steps() * lanes());
  for (std::uint32_t index = 0; index < shard_rows_.size(); ++index) {
    const RowAssignment::Entry entry = assignment.of(shard_rows_[index]);
    shard_index_at_[entry.index_in_lane * lanes() + entry.lane - first_lane_] = index;
  }
}

Batch Stream::batch(Key epoch, size_t step) {
  size_t count = 0;
  for (; count < lanes(); ++count) {
    const size_t lane = first_lane_ + count;
    if (step >= assignment_.lane_length(lane)) break;  // The longer lanes come first.
    const size_t index_in_lane = Permutation(epoch.with(lane), assignment_.lane_length(lane))(step);
    shard_indices_[count] = shard_index_at_[index_in_lane * lanes() + count];
    rows_[count] = shard_rows_[shard_indices_[count]];
  }
  const size_t global_rows = std::min(assignment_.lanes(), assignment_.training_rows() - step * assignment_.lanes());
  return {std::span(shard_indices_).first(count), std::span(rows_).first(count), global_rows};
}

BatchBuffer::BatchBuffer(Input shard, size_t most_rows)
    : shard_(shard), batch_{RowStore(shard.values.columns(), shard.values.is_sparse()), {}} {
  const size_t most_values = shard.values.most_values(most_rows);
  batch_.values.reserve(most_rows, most_values);
  batch_.present.reserve(most_rows);
  if (shard.gaps.is_sparse()) batch_.gaps.reserve(most_rows, most_values);
}

Field& BatchBuffer::gather(std::span<const std::uint32_t> shard_indices) {
  // Dense rows without marks are written over the last ones, which saves clearing them.
  const bool in_place = !shard_.values.is_sparse() && shard_.present.empty() && !shard_.gaps.is_sparse() &&
                        batch_.values.rows() == shard_indices.size();
  if (!in_place) batch_.clear();
  for (size_t i = 0; i < shard_indices.size(); ++i) {
    // The rows lie anywhere in a shard that is larger than the cache.
    constexpr size_t kAhead = 4;
    const auto later = shard_.values.values(shard_indices[std::min(i + kAhead, shard_indices.size() - 1)]);
    for (size_t column = 0; column < std::min<size_t>(later.size(), 512); column += 16)
      __builtin_prefetch(&later[column], 0, 2);
    in_place ? shard_.values.copy_row(shard_indices[i], batch_.values.values(i))
             : batch_.append(shard_, shard_indices[i]);
  }
  return batch_;
}

}  // namespace manywing
