#include "data/batches/feed.h"

namespace manywing {

std::shared_ptr<const Input> Feed::follow(const SharedRows& rows) {
  finish_reading();
  current_ = ahead_ = std::nullopt;
  std::erase_if(followers_, std::mem_fn(&std::weak_ptr<Follower>::expired));
  for (const auto& known : followers_) {
    if (const auto follower = known.lock(); follower->array == rows) return {follower, &follower->current.rows};
  }
  const auto follower = std::make_shared<Follower>(Follower{rows});
  followers_.push_back(follower);
  return {follower, &follower->current.rows};
}

void Feed::turn_to(size_t block, std::optional<size_t> next) {
  if (current_ == block) return;
  finish_reading();
  const bool was_read = std::exchange(ahead_, std::nullopt) == block;
  bool uses_disk = false;
  for (const auto& known : followers_) {
    const auto follower = known.lock();
    if (!follower) continue;
    uses_disk = uses_disk || follower->array->is_on_disk();
    if (was_read) {
      std::swap(follower->current, follower->ahead);
    } else {
      follower->current.rows = follower->array->read(block, follower->current.space);
    }
  }
  current_ = block;
  if (next && uses_disk) start_reading(*next);
}

void Feed::finish_reading() {
  if (reading_.valid()) reading_.get();
}

void Feed::start_reading(size_t block) {
  ahead_ = block;
  reading_ = std::async(std::launch::async, [this, block] {
    for (const auto& known : followers_) {
      if (const auto follower = known.lock())
        follower->ahead.rows = follower->array->read(block, follower->ahead.space);
    }
  });
}

BatchBuffer::BatchBuffer(Feed& feed, const SharedRows& rows, size_t most_rows)
    : BatchBuffer(feed, rows, most_rows, rows->most_values(most_rows), {0, rows->columns()}) {}

BatchBuffer::BatchBuffer(Feed& feed, const SharedRows& rows, size_t most_rows, size_t most_values, Range columns)
    : block_(feed.follow(rows)),
      columns_(columns),
      batch_{RowStore(columns.count(), rows->is_sparse()), {}},
      most_rows_(most_rows),
      is_one_block_(rows->blocks() == 1 && !rows->is_on_disk()) {
  batch_.values.reserve(most_rows, most_values);
  batch_.present.reserve(most_rows);
  if (rows->has_gaps()) batch_.gaps.reserve(most_rows, most_values);
}

Input BatchBuffer::own_columns(Input rows) const {
  if (!rows.values.is_sparse()) rows.values = rows.values.dense().slice_columns(columns_.first, columns_.count());
  return rows;
}

OwnedInput& BatchBuffer::gather(std::span<const std::uint32_t> places) {
  start(places.size());
  add(places);
  return batch();
}

OwnedInput& BatchBuffer::batch() {
  if (!on_gpu_) return batch_;
  return is_held_ ? on_gpu_->pick(*Tape::current(), *block_, places_)
                  : on_gpu_->send(*Tape::current(), batch_.window());
}

void BatchBuffer::start(size_t rows) {
  if (Tape* tape = Tape::current(); tape != nullptr && !on_gpu_) {
    on_gpu_.emplace(most_rows_, columns_.count());
    is_held_ = is_one_block_ && GatheredRows::hold(*tape, *block_);
  }
  places_ = {};
  filled_ = 0;
  if (batch_.values.is_sparse()) return batch_.clear();
  // Dense rows are written over the last ones, which saves clearing them.
  batch_.values.resize(rows, 0);
  batch_.present.clear();
  batch_.gaps.clear();
}

void BatchBuffer::add(std::span<const std::uint32_t> places) {
  places_ = places;
  if (is_held_) return;
  const Input block = own_columns(*block_);
  for (size_t i = 0; i < places.size(); ++i) {
    prefetch_row(block.values, places, i);
    add_row(block, places[i]);
  }
}

void BatchBuffer::add_row(const Input& rows, size_t r) {
  if (batch_.values.is_sparse()) return batch_.append(rows, r);
  rows.values.copy_row(r, batch_.values.values(filled_++));
  batch_.append_marks(rows, r);
}

}  // namespace manywing
