#pragma once

#include "config/choices.h"
#include "optimization/store.h"

namespace manywing {

/// Sums values over some ranks a piece at a time, so that one piece travels while the next is computed.
///
/// Each rank is sent the others' values of its own part of a piece, adds them to its own in float32,
/// and sends the sum to all. So every value is rounded for the wire twice, however many ranks there are.
class WireSum {
 public:
  static constexpr size_t kMostPieces = 8;
  static constexpr size_t kChannels = 2 * kMostPieces;
  /// How many pieces make messages that are still long enough to fill a link.
  static size_t pieces_for(size_t values, size_t ranks, Precision wire);

  /// `post` has kChannels. All its ranks must have the same `pieces` of the values.
  WireSum(std::unique_ptr<AsyncMessages> post, std::span<float> values, std::vector<Range> pieces, Precision wire);

  size_t pieces() const { return pieces_.size(); }
  /// A sum starts each piece once it has its values, then relays all, and then finishes each. All go in order.
  void start(size_t piece);
  void relay_all();
  /// Afterwards the piece has the sum, with the same bits on all ranks.
  void finish(size_t piece);

 private:
  Range part_of(size_t piece, size_t rank) const;
  /// Some of the values as they travel.
  std::span<std::byte> on_wire(Range range);
  /// Where a rank's values of this rank's part arrive.
  Range inbox_of(size_t piece, size_t rank) const;
  void add_up(size_t piece);

  std::unique_ptr<AsyncMessages> post_;
  std::span<float> values_;
  std::vector<Range> pieces_;
  bool rounds_;
  std::vector<size_t> inbox_starts_{0};  ///< of each piece
  Floats inbox_;
  // Only for bfloat16.
  std::vector<std::uint16_t> rounded_;
  std::vector<std::uint16_t> rounded_inbox_;
};

}  // namespace manywing
