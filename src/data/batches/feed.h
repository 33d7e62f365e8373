#pragma once

#include <future>

#include "data/batches/shard_rows.h"
#include "kernels/cuda/gathered_rows.h"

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

/// For a loop over `places` that has come to `i`. The rows lie anywhere in a block that is larger than the cache.
inline void prefetch_row(const Rows& block, std::span<const std::uint32_t> places, size_t i) {
  constexpr size_t kAhead = 4;
  const auto later = block.values(places[std::min(i + kAhead, places.size() - 1)]);
  for (size_t column = 0; column < std::min<size_t>(later.size(), 512); column += 16)
    __builtin_prefetch(&later[column], 0, 2);
}

/// Copies a batch's rows out of the feed's current block, into space that is allocated once. In a step of a GPU, that
/// space is the GPU's, which holds all rows if they are in one block and it has the room.
class BatchBuffer {
 public:
  BatchBuffer(Feed& feed, const SharedRows& rows, size_t most_rows);
  /// For rows that store up to `most_values` together. Of dense rows without gaps it can take only some `columns`.
  BatchBuffer(Feed& feed, const SharedRows& rows, size_t most_rows, size_t most_values, Range columns);

  OwnedInput& gather(std::span<const std::uint32_t> places);
  /// What was gathered last. For a GPU, each call gathers it there anew.
  OwnedInput& batch();

  /// The same in several steps, which must add up to `rows`. Some rows may come from elsewhere.
  void start(size_t rows);
  void add(std::span<const std::uint32_t> places);
  void add(const Input& row) { add_row(own_columns(row), 0); }

 private:
  Input own_columns(Input rows) const;
  void add_row(const Input& rows, size_t r);

  std::shared_ptr<const Input> block_;
  Range columns_;
  OwnedInput batch_;
  size_t filled_ = 0;  ///< rows, if they are dense

  size_t most_rows_;
  bool is_one_block_;  ///< in memory
  std::optional<GatheredRows> on_gpu_;
  bool is_held_ = false;  ///< by the GPU. Then the host only notes the places
  std::span<const std::uint32_t> places_;
};

}  // namespace manywing
