#pragma once

#include "config/resolve.h"
#include "data/batches/stream.h"
#include "data/schema/schema.h"

namespace manywing {

// The one place that says which rows the name of a split means. docs/model-format.md has the rules as a table.

/// Rows under a name such as "test", and the training rows that they are measured against.
struct Selection {
  std::string name;
  Split rows;
  std::optional<Split> training{};  ///< empty if the data has none, or if these are they
  /// The rows that applying the model takes for the same request, where those are more.
  std::optional<Split> applied{};
};

DataFacts facts_of(const Dataset& anchored);

/// The rows of /train that these settings may draw for testing, rising. Nothing is to be chosen by them.
std::vector<std::uint32_t> drawn_test_rows(const Dataset& anchored, const DataSettings& settings);

/// Draws the held-out rows by seed and by whole groups, but leaves no class without a training row. The result is for
/// `Schema::row_uses`.
std::vector<RowUse> draw_row_uses(const Dataset& anchored, const Settings& settings);

/// Which rows of a data set train, validate and test. What it has no split for is held out of /train.
struct TrainingSplits {
  /// Without a use for each row, the seed alone decides.
  TrainingSplits(const Dataset& anchored, const Settings& settings, const std::vector<RowUse>& uses, size_t ranks = 1);

  Dataset data;
  Split whole;  ///< all of /train
  RowAssignment assignment;

  Split training() const { return whole.select(assignment.rows_for(RowAssignment::Use::kTraining)); }
  /// Each is empty if there are no such rows.
  std::optional<Split> validation() const;
  std::optional<Selection> test() const;
};

/// Members that train apart and have no validation rows get a fold each. The result is for `Schema::row_folds`.
std::vector<std::uint8_t> draw_row_folds(const TrainingSplits& splits, const Settings& settings);

/// The validation rows with the training rows that they are measured against. Where members have folds, that is a
/// sample of those, and applying the model takes them all. Empty if there are none.
std::optional<Selection> validation_of(const TrainingSplits& splits, const Settings& settings, const Schema& schema);

/// Measuring by default takes rows that the model has not seen, and its "train" leaves those out. Applying the model by
/// default takes all rows of a group, and needs no training rows.
enum class Purpose { kApply, kMeasure };

/// Whether these are all the rows that the model's training rows were taken from, as their values tell.
bool was_trained_on(const Schema& schema, const Split& whole);

/// A split as it is stored. No name means "test", or "train" if there is only that.
Selection select_stored(const Dataset& anchored, std::string name, Purpose purpose);

/// The same, unless the model drew its held-out rows from this very data by seed. Then "train", "validation" and "test"
/// mean the rows of that draw, and "all" means all. Refuses to pass off changed training data as held-out rows.
Selection select_rows(const Dataset& data, const std::string& name, Purpose purpose, const Settings& settings,
                      const Schema& schema);

/// The training rows in the model's own data file, if that is still as it was.
std::optional<Split> own_training_rows(const Settings& settings, const Schema& schema);
/// The same for rows that come without training rows, unless they are those.
std::optional<Split> training_rows_elsewhere(const Split& rows, const Settings& settings, const Schema& schema);

}  // namespace manywing
