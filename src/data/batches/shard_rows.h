#pragma once

#include <functional>
#include <optional>

#include "core/spilled_rows.h"
#include "kernels/threads.h"

namespace manywing {

/// One rank's training rows of one array. They are in the blocks of its Stream, in memory or in a scratch file.
class ShardRows {
 public:
  ShardRows(size_t blocks, bool on_disk);

  size_t blocks() const { return blocks_.size(); }
  bool is_on_disk() const { return file_ != nullptr; }
  size_t columns() const { return columns_; }
  bool is_sparse() const { return is_sparse_; }
  bool has_gaps() const { return has_gaps_; }
  /// The most values that any `count` rows store together.
  size_t most_values(size_t count) const;

  /// Moves rows to a block. On disk they follow those that it has, and `rows` keeps its memory for more.
  void take(size_t block, OwnedInput& rows);
  /// Lets `change(block, rows)` alter each block's rows.
  void change(const std::function<void(size_t, OwnedInput&)>& change);
  /// For rows that are all present.
  void drop_presence() {
    for (Block& block : blocks_) block.held.present = {};
  }

  /// Rows from the disk are put in `space`.
  Input read(size_t block, OwnedInput& space) const;
  /// The rows at some rising places, counted through all blocks.
  OwnedInput pick(std::span<const std::uint32_t> places) const;

 private:
  struct Block {
    size_t rows = 0;
    OwnedInput held;  ///< of rows on disk, only the marks of presence
    std::optional<SpilledRows> values;
    std::optional<SpilledRows> gaps;
  };

  std::shared_ptr<ScratchFile> file_;
  std::vector<Block> blocks_;
  size_t columns_ = 0;
  bool is_sparse_ = false;
  bool has_gaps_ = false;
  std::map<size_t, size_t, std::greater<>> rows_by_length_;
};

using SharedRows = std::shared_ptr<const ShardRows>;

/// Rows that are gone through in order, a block at a time. They must outlive it.
class Scan {
 public:
  Scan(const Input& rows) : columns_(rows.values.columns()), only_block_(rows) {}
  Scan(const ShardRows& rows) : columns_(rows.columns()), shard_(&rows) {}

  size_t columns() const { return columns_; }
  void for_each_block(const std::function<void(const Input&)>& visit) const;

  /// Calls `add(sums, some rows)` until all are covered, and returns the sums of each thread, which all began as
  /// `start`. Which thread gets which rows must not matter.
  template <class Sums, class Add>
  std::vector<Sums> sum_on_threads(const Sums& start, const Add& add) const {
    std::vector<Sums> all{start};
    for_each_block([&](const Input& block) {
      const size_t threads = threads_for(block.values);
      if (all.size() < threads) all.resize(threads, start);
      in_parallel(threads, threads, [&](size_t /*worker*/, size_t part) {
        const Range own = Range{0, block.values.rows()}.part(part, threads);
        add(all[part], block.slice(own.first, own.count()));
      });
    });
    return all;
  }

 private:
  static size_t threads_for(const Rows& block);

  size_t columns_;
  Input only_block_;
  const ShardRows* shard_ = nullptr;
};

}  // namespace manywing
