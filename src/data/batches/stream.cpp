#include "data/batches/stream.h"

namespace manywing {

RowAssignment::RowAssignment(size_t rows, size_t validation_rows, size_t batch_size, size_t split_seed, size_t ranks,
                             size_t test_rows)
    : rows_(rows),
      validation_rows_(validation_rows),
      test_rows_(test_rows),
      lanes_(std::max<size_t>(1, std::min(batch_size, training_rows()))),
      ranks_(ranks),
      order_(Key(split_seed).with("deal"), rows) {}

RowAssignment::RowAssignment(const std::vector<RowUse>& uses, size_t batch_size, size_t split_seed, size_t ranks)
    : RowAssignment(uses.size(), std::ranges::count(uses, Use::kValidation), batch_size, split_seed, ranks,
                    std::ranges::count(uses, Use::kTest)) {
  std::vector<std::uint32_t> shuffled(rows_);
  for (std::uint32_t row = 0; row < rows_; ++row) shuffled[order_(row)] = row;
  std::map<Use, size_t> next{
      {Use::kValidation, 0}, {Use::kTraining, validation_rows_}, {Use::kTest, rows_ - test_rows_}};
  std::vector<std::uint32_t> positions(rows_);
  for (const std::uint32_t row : shuffled) positions[row] = next[uses[row]]++;
  positions_ = std::make_shared<const std::vector<std::uint32_t>>(std::move(positions));
}

RowAssignment::Entry RowAssignment::of(size_t row) const {
  const size_t position = positions_ ? (*positions_)[row] : order_(row);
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

Stream::Stream(const RowAssignment& assignment, size_t rank, size_t block_steps)
    : assignment_(assignment),
      first_lane_(assignment.first_lane(rank)),
      block_steps_(block_steps > 0 ? block_steps : std::max<size_t>(1, steps())),
      places_(assignment.first_lane(rank + 1) - first_lane_),
      rows_(places_.size()) {
  const std::vector<std::uint32_t> own = assignment.rows_for(RowAssignment::Use::kTraining, rank);
  shard_rows_.resize(own.size());
  place_at_.resize(steps() * lanes());
  std::vector<std::uint32_t> filled(blocks());
  for (const std::uint32_t row : own) {
    const RowAssignment::Entry entry = assignment.of(row);
    const size_t block = block_of(entry);
    const std::uint32_t place = filled[block]++;
    shard_rows_[block * block_steps_ * lanes() + place] = row;
    place_at_[entry.index_in_lane * lanes() + entry.lane - first_lane_] = place;
  }
}

std::span<const std::uint32_t> Stream::rows_in(size_t block) const {
  const std::span rest = std::span(shard_rows_).subspan(block * block_steps_ * lanes());
  return rest.first(std::min(rest.size(), block_steps_ * lanes()));
}

size_t Stream::block_at(Key epoch, size_t turn) const {
  return turn + 1 < blocks() ? Permutation(epoch.with("blocks"), blocks() - 1)(turn) : turn;
}

Batch Stream::batch(Key epoch, size_t step) {
  const size_t turn = step / block_steps_;
  const size_t block = block_at(epoch, turn);
  const size_t start = block * block_steps_;
  const Key order = blocks() == 1 ? epoch : epoch.with("block").with(block);
  size_t count = 0;
  for (; count < lanes(); ++count) {
    const size_t lane = first_lane_ + count;
    if (step >= assignment_.lane_length(lane)) break;  // The longer lanes come first.
    const size_t length = std::min(block_steps_, assignment_.lane_length(lane) - start);
    const size_t index_in_lane = start + Permutation(order.with(lane), length)(step % block_steps_);
    places_[count] = place_at_[index_in_lane * lanes() + count];
    rows_[count] = rows_in(block)[places_[count]];
  }
  const size_t global_rows = std::min(assignment_.lanes(), assignment_.training_rows() - step * assignment_.lanes());
  const auto next = turn + 1 < blocks() ? std::optional(block_at(epoch, turn + 1)) : std::nullopt;
  return {std::span(places_).first(count), std::span(rows_).first(count), global_rows, block, next};
}

}  // namespace manywing
