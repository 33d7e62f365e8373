#pragma once

#include <list>

#include "data/sources/dataset.h"
#include "kernels/threads.h"

namespace manywing {

/// How many threads may read arrays at once.
size_t reading_threads();
/// HDF5 serves one at a time, so more would only hold more blocks.
inline constexpr size_t kMostReaders = 8;
/// With fewer cells to read, a thread is not worth starting.
inline constexpr size_t kCellsForThread = 200'000;
/// About how many cells of numbers take as long to read as a row of this array.
size_t row_work(const Array& array);

/// Gives `read(0)`, `read(1)` and so on, while other threads are already at the next few.
template <class Block>
class ReadAhead {
 public:
  /// A block takes about as long as `cells`.
  ReadAhead(size_t blocks, size_t cells, std::function<Block(size_t)> read)
      : read_(std::move(read)),
        blocks_(blocks),
        in_a_run_(1 + kCellsForThread / (1 + cells)),
        threads_(std::min(reading_threads(), divided_up(blocks, in_a_run_))) {}

  /// Throws what `read` threw for this very block.
  Block next() {
    if (threads_ <= 1) return read_(begun_++);
    if (ready_.blocks.empty() && !ready_.error) {
      start_runs();
      ready_ = runs_.front().get();
      runs_.pop_front();
      start_runs();
    }
    if (ready_.blocks.empty()) std::rethrow_exception(ready_.error);
    Block block = std::move(ready_.blocks.front());
    ready_.blocks.pop_front();
    return block;
  }

 private:
  /// What one thread reads at a time.
  struct Run {
    std::list<Block> blocks;
    std::exception_ptr error;  ///< of the block after those
  };

  Run read_run(Range indices, size_t threads) const {
    const ThreadShare share(threads);
    Run run;
    try {
      for (size_t index = indices.first; index < indices.end; ++index) run.blocks.push_back(read_(index));
    } catch (...) {
      run.error = std::current_exception();
    }
    return run;
  }

  void start_runs() {
    while (runs_.size() < threads_ && begun_ < blocks_) {
      const Range indices{begun_, std::min(blocks_, begun_ + in_a_run_)};
      begun_ = indices.end;
      runs_.emplace_back([this, indices, each = free_threads() / threads_] { return read_run(indices, each); });
    }
  }

  std::function<Block(size_t)> read_;
  size_t blocks_;
  size_t in_a_run_;
  size_t threads_;
  size_t begun_ = 0;
  Run ready_;
  std::list<Background<Run>> runs_;
};

/// Some of a split's selected rows that lie close enough to be read at once.
struct Stretch {
  Range indices;  ///< among the selected rows
  Range rows;     ///< of the file, from the first of them to the last
};

/// Covers the selected rows at `indices` with stretches of up to `most_rows` of the file.
std::vector<Stretch> stretches_of(const Split& split, Range indices, size_t most_rows);

/// Calls `use(stretch, read(stretch))` for all selected rows, in order. Other threads may be reading meanwhile.
template <class Read, class Use>
void for_each_stretch(const Split& split, size_t most_rows, size_t cells_in_row, const Read& read, const Use& use) {
  const std::vector<Stretch> stretches = stretches_of(split, {0, split.rows()}, most_rows);
  ReadAhead<decltype(read(Stretch()))> ahead(stretches.size(), most_rows * cells_in_row,
                                             [&](size_t index) { return read(stretches[index]); });
  for (const Stretch& stretch : stretches) use(stretch, ahead.next());
}

}  // namespace manywing
