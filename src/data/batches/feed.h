#pragma once

#include <future>

#include "data/batches/shard_rows.h"

namespace manywing {

/// Keeps the current block of some arrays in memory. Meanwhile another thread reads the next from the disk.
class Feed {
 public:
  /// The array's rows in the block of the latest `turn_to`, from the next such call on and for as long as it is held.
  std::shared_ptr<const Input> follow(const SharedRows& rows);
  /// Allocates nothing, unless it has to read.
  void turn_to(size_t block, std::optional<size_t> next);

 private:
  struct Loaded {
    OwnedInput space;
    Input rows;
  };
  struct Follower {
    SharedRows array;
    Loaded current{};
    Loaded ahead{};
  };

  void finish_reading();
  void start_reading(size_t block);

  std::vector<std::weak_ptr<Follower>> followers_;
  std::optional<size_t> current_;
  std::optional<size_t> ahead_;
  std::future<void> reading_;
};

/// Copies a batch's rows out of the feed's current block, into space that is allocated once.
class BatchBuffer {
 public:
  BatchBuffer(Feed& feed, const SharedRows& rows, size_t most_rows);
  OwnedInput& gather(std::span<const std::uint32_t> places);
  /// What `gather` gave last.
  OwnedInput& batch() { return batch_; }

 private:
  std::shared_ptr<const Input> block_;
  OwnedInput batch_;
};

}  // namespace manywing
