#pragma once

namespace manywing {

/// The values that an array may hold. Unit and task types state one; the reader enforces it.
enum class Domain {
  kReal,
  kCount,       ///< not negative
  kBinary,      ///< 0 or 1
  kLabels,      ///< a 0/1 matrix, or one column of class numbers
  kClass,       ///< as kLabels, with exactly one label in each row
  kRanking,     ///< places: 1 is the first, 0 is unranked
  kCategories,  ///< columns of category numbers, or one one-hot matrix
  kShare,       ///< from 0 to 1
  kPlaces,      ///< as kRanking, but one may be missing by itself
  kBounds,      ///< pairs of a lower and an upper bound, which may be infinite
  kSide,        ///< any values, or one column of class numbers
};

/// What a task predicts, which decides how scores become a prediction and how that is measured.
enum class Outcome { kValues, kCounts, kFlags, kClass, kRanking, kLabelSet, kNone };

}  // namespace manywing
