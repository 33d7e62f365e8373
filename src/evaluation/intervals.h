#pragma once

#include "core/matrix.h"
#include "evaluation/tally.h"

namespace manywing {

/// For each figure, the lower and the upper end.
using Intervals = std::vector<std::pair<std::string, std::array<double, 2>>>;

/// Keeps the answers for a small set of rows, to say how far their figures could be off by the luck of those rows.
class IntervalMeter {
 public:
  explicit IntervalMeter(const TallyKind& kind) : kind_(kind), rows_(0, 3 * kind.columns) {}

  /// As `Tally::add`.
  void add(std::span<const float> scores, std::span<const float> prediction, std::span<const float> target);
  /// Of 95%, by the bootstrap. For the accuracy of classes they are Wilson's, which hold also where every row is right.
  /// None if the rows were too many.
  Intervals intervals() const;

 private:
  TallyKind kind_;
  Matrix rows_;  ///< the three side by side
  bool is_too_large_ = false;
};

}  // namespace manywing
