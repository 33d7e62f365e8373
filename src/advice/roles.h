#pragma once

#include "advice/advice.h"
#include "advice/profile.h"

namespace manywing {

/// An array, or one column of one, and what a config is to do with it.
struct ArrayRole {
  enum class Use { kView, kTask, kRelevance, kGroups, kWeights, kBatches, kDisabled, kNone };

  ArrayProfile array;
  std::string name;  ///< of its table
  Use use = Use::kNone;
  std::string type;                        ///< of the view or the task
  std::string reason;                      ///< why it is not used
  std::map<size_t, std::string> excluded;  ///< columns, each with the reason
  Words remarks;
  bool holds_out = false;  ///< whether its values are the groups of rows that are held out together
  bool names_batches = false;
  bool measures = false;  ///< whether the user chose it to say which rows are alike
};

/// Decides which arrays are inputs and which are labels and groups, and keeps ids and the labels' copies out of the
/// inputs. It compares no test rows with their labels.
std::vector<ArrayRole> assign_roles(const Dataset& data, const FileProfile& file, const Wishes& wishes,
                                    const Warn& tell);

/// The commonest number among the arrays of the first split.
size_t training_rows(const FileProfile& file);
bool is_in_all_splits(const ArrayProfile& array, const FileProfile& file);

}  // namespace manywing
