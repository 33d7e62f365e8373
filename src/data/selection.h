#pragma once

#include "data/partition.h"
#include "data/schema.h"

namespace manywing {

// The one place that says which rows the name of a split means. docs/data-format.md has the rules as a table.

/// Measuring by default takes rows that the model has not seen, and its "train" leaves those out. Applying the model by
/// default takes all rows of a group, and needs no training rows.
enum class Purpose { kApply, kMeasure };

/// A split as it is stored. No name means "test", or "train" if there is only that.
Selection select_stored(const Dataset& anchored, std::string name, Purpose purpose);

/// The same, unless the model drew its held-out rows from this very data by seed. Then "train", "validation" and "test"
/// mean the rows of that draw, and "all" means all.
Selection select_rows(const Dataset& data, const std::string& name, Purpose purpose, const Settings& settings,
                      const Schema& schema);

}  // namespace manywing
