#pragma once

#include <functional>

#include "config/choices.h"
#include "core/rows.h"

namespace manywing {

/// The step that turns a view's cells into what its type of unit takes. Its rows are dense, with NaN where a cell is
/// missing. It gives one run of values for each of its `suffixes`, with a value for each unit.
struct UnitCoding {
  using Visit = std::function<void(std::span<const float> row)>;
  /// Goes through the training rows.
  using Pass = std::function<void(const Visit&)>;

  /// That make a unit.
  size_t columns;
  /// For the names of the values.
  Words suffixes;
  /// `key` names the view in a refusal.
  Arrays (*fit)(const Pass& rows, size_t columns, const std::string& key);
  void (*apply)(std::span<const float> cells, const Arrays& statistics, std::span<float> values);
  void (*undo)(std::span<const float> values, const Arrays& statistics, std::span<float> cells);
};

/// An answer becomes the mean of a standard normal utility over its level's share of the answers. The statistics have a
/// row for each column: its rising `levels`, their `scores`, and the `cuts` above them. The last level fills the row.
extern const UnitCoding kNormalScores;
/// Places become evenly spaced scores, the highest for the first. The unranked items share the lowest.
extern const UnitCoding kRankScores;
/// log v, and then log(1 - v).
extern const UnitCoding kLogShares;
/// A pair of bounds is standardised by `mean` and `scale`. It becomes a likely value between them, and both squashed.
extern const UnitCoding kBoundScores;

}  // namespace manywing
