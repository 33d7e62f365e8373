#pragma once

#include "config/settings.h"
#include "data/split.h"
#include "data/stream.h"

namespace manywing {

/// Which rows of a data file train, validate and test. What the file has no split for is held out of /train by seed.
struct Partition {
  Partition(const Settings& settings, size_t ranks);

  DataFile file;
  Split whole;  ///< all of /train
  double test_fraction;
  Deal deal;

  Split training() const { return whole.select(deal.list(false)); }
  /// Each is empty if there are no such rows.
  std::optional<Split> validation() const;
  std::optional<Split> test() const;
};

}  // namespace manywing
