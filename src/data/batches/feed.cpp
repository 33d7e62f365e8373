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
    : block_(feed.follow(rows)), batch_{RowStore(rows->columns(), rows->is_sparse()), {}} {
  const size_t most_values = rows->most_values(most_rows);
  batch_.values.reserve(most_rows, most_values);
  batch_.present.reserve(most_rows);
  if (rows->has_gaps()) batch_.gaps.reserve(most_rows, most_values);
}

OwnedInput& BatchBuffer::gather(std::span<const std::uint32_t> places) {
  const Input& block = *block_;
  // Dense rows without marks are written over the last ones, which saves clearing them.
  const bool in_place = !block.values.is_sparse() && block.present.empty() && !block.gaps.is_sparse() &&
                        batch_.values.rows() == places.size();
  if (!in_place) batch_.clear();
  for (size_t i = 0; i < places.size(); ++i) {
    // The rows lie anywhere in a block that is larger than the cache.
    constexpr size_t kAhead = 4;
    const auto later = block.values.values(places[std::min(i + kAhead, places.size() - 1)]);
    for (size_t column = 0; column < std::min<size_t>(later.size(), 512); column += 16)
      __builtin_prefetch(&later[column], 0, 2);
    in_place ? block.values.copy_row(places[i], batch_.values.values(i)) : batch_.append(block, places[i]);
  }
  return batch_;
}

}  // namespace manywing
