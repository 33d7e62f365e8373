#pragma once

#include "training/division/board.h"

namespace manywing {

/// The rows of a batch for the pieces of a Division, with one array for each part. A member copies those of its own
/// rank from the shard. The other ranks leave theirs on a board.
class TeamRows {
 public:
  /// The division must outlive it.
  TeamRows(const Context& context, const Division& division, ThreadCrew& crew, std::vector<SharedRows> arrays);

  /// Every thread calls this first in a step, with its rank's batch.
  void begin(size_t thread, const Batch& batch);
  /// The rank's rows of an array in the current block.
  const Input& block(size_t part) const { return *blocks_[part]; }

  /// Gathers the rows of one piece.
  class Reader {
   public:
    Reader(const TeamRows& rows, const Division::Piece& piece, size_t thread);

    /// Those of some of its `lanes`. With `marks`, only those whose lane has one other than 0 in its one column.
    OwnedInput& gather(Range lanes, ConstWindow marks = {});
    const Division::Piece& piece() const { return piece_; }
    /// For each of the gathered rows: its lane, and its number in the file.
    std::span<const std::uint32_t> lanes() const { return lanes_; }
    std::span<const std::uint32_t> numbers() const { return numbers_; }

   private:
    /// Both get some of `lanes_`, which one member has for its own.
    void add_from_shard(std::span<const std::uint32_t> lanes);
    void add_from_board(size_t member, std::span<const std::uint32_t> lanes);

    const TeamRows* rows_;
    Division::Piece piece_;
    size_t thread_;
    BatchBuffer buffer_;
    std::vector<std::uint32_t> lanes_;
    std::vector<std::uint32_t> numbers_;
    std::vector<std::uint32_t> places_;
  };

 private:
  /// Of the words in which one member leaves its rows of one array. None, if no other rank needs them.
  size_t slot_size(size_t part, size_t member) const;
  void post(size_t thread, size_t part);

  Context context_;
  const Division* division_;
  std::vector<SharedRows> arrays_;
  std::vector<std::shared_ptr<const Input>> blocks_;
  std::vector<size_t> most_values_;  ///< by part, in any rank's rows of a batch
  std::vector<Batch> batches_;       ///< by thread
  std::optional<Board> board_;
  std::vector<std::vector<Window>> slots_;  ///< by part and member
};

}  // namespace manywing
