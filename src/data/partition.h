#pragma once

#include "config/resolve.h"
#include "data/dataset.h"
#include "data/stream.h"

namespace manywing {

/// Rows under a name such as "test", and the training rows that they are measured against.
struct Selection {
  std::string name;
  Split rows;
  std::optional<Split> training{};  ///< empty if the data has none, or if these are they
};

DataFacts facts_of(const Dataset& anchored);

/// Which rows of a data set train, validate and test. What it has no split for is held out of /train by seed.
struct Partition {
  Partition(const Dataset& anchored, const Settings& settings, size_t ranks = 1);

  Dataset data;
  Split whole;  ///< all of /train
  RowAssignment assignment;

  Split training() const { return whole.select(assignment.rows_for(RowAssignment::Use::kTraining)); }
  /// Each is empty if there are no such rows.
  std::optional<Split> validation() const;
  std::optional<Selection> test() const;
};

}  // namespace manywing
