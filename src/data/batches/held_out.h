#pragma once

#include "config/resolve.h"
#include "data/schema/schema.h"
#include "data/sources/row_values.h"

namespace manywing {

// What keeps held-out rows apart from the training rows. `whole` is all of a split.

/// Rows with the same value in the array are a group, and a row that lacks it is one by itself.
RowNumbering read_groups(const Split& whole, const std::string& array);
/// Nothing unless the split has the array, and its values repeat but are not all the same.
std::optional<size_t> count_groups(const Split& whole, const std::string& array);

/// Takes groups in a seeded order, as long as they bring the number of rows nearer to what is wanted. One group always
/// trains, and one tests if any rows are to.
std::vector<RowUse> hold_out_groups(const RowNumbering& groups, HeldOut wanted, const DataSettings& settings);

/// Deals the training rows into folds of like sizes, by whole groups. Rows with the same value in the array `strata`,
/// if one is named, are spread over the folds. With a single group there are none.
std::vector<std::uint8_t> deal_folds(const Split& whole, const std::string& strata,
                                     const std::optional<RowNumbering>& groups, const std::vector<RowUse>& uses,
                                     const Settings& settings);

/// Takes one row and its group out of their fold, for each class or label that only this fold has. `task` is not yet
/// surveyed.
void share_lone_classes(const Split& whole, Encoding task, const std::optional<RowNumbering>& groups,
                        const std::vector<RowUse>& uses, std::vector<std::uint8_t>& folds);

/// For each class or label of a task that no training row has, returns one row to training, with its group. A
/// validation row goes before a test row. `task` is not yet surveyed. False if nothing changes.
bool train_on_every_class(const Split& whole, Encoding task, const std::optional<RowNumbering>& groups,
                          std::vector<RowUse>& uses);

/// For `Schema::row_marks`.
std::vector<std::int64_t> mark_some_rows(const Split& training, const Schema& schema);
/// Whether clearly more of the marked rows are there than chance explains.
bool holds_marked_rows(const Split& whole, const Schema& schema);

}  // namespace manywing
