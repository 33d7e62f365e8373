#pragma once

#include "training/division/division.h"

namespace manywing {

/// Memory in which the members of a Division leave values for each other. All ranks must make it together.
class Board {
 public:
  Board(const Context& context, const Division& division, ThreadCrew& crew, size_t floats);

  /// The next part of it, which starts on a cache line. Count `room_for` each in the board's size.
  Window take(size_t rows, size_t columns);
  static size_t room_for(size_t rows, size_t columns) { return Layout::padded(rows * columns); }

  /// Waits for all members, after which each sees what the others wrote.
  void meet(size_t thread) const;

 private:
  std::unique_ptr<HostTeam> team_;
  ThreadCrew* crew_;
  size_t taken_ = 0;
};

/// Sums a product [lanes x columns] to which each member adds some terms, for the lanes of its pieces.
class PartialSums {
 public:
  /// The division must outlive it.
  PartialSums(const Context& context, const Division& division, ThreadCrew& crew, size_t columns);

  /// A thread clears its terms, and then adds to those of the lanes of its pieces.
  void clear(size_t thread) const { fill(terms_[division_->member_of(thread)], 0); }
  std::span<float> terms(size_t thread, size_t lane) const;
  /// Once all have added theirs, writes the sums of the thread's own lanes, as far as `sums` has rows. All must call
  /// it.
  void sum_own_lanes(size_t thread, Window sums) const;

  /// Gives every member the rows [lanes x columns] that each has for its own lanes. All must call it, and meet again
  /// before the next call.
  ConstWindow share_own_lanes(size_t thread, ConstWindow own) const;

  /// For members that have all lanes: replaces each one's `values` by the sum of them all.
  void complete(size_t thread, Window values) const;

 private:
  const Division* division_;
  std::vector<Range> lanes_;  ///< by member: the least that covers its pieces
  Board board_;
  std::vector<Window> terms_;  ///< by member
  Window shared_;
};

}  // namespace manywing
