#pragma once

#include "core/errors.h"
#include "data/sources/dataset.h"

namespace manywing {

struct Wishes {
  enum class Target { kGuessed, kClasses, kNumbers };

  Words labels;             ///< the arrays or columns to predict
  std::string relevance;    ///< one that only measures. With neither, those that are named like labels are predicted
  std::string groups;       ///< one by whose values rows are held out together. Without it, they are looked for
  std::string weights{};    ///< one that says how much each row counts
  std::string batch_key{};  ///< one whose effect is taken out of the views
  bool paper = false;       ///< the method of Tran et al.
  Target target = Target::kGuessed;  ///< what the labels are
  Words overrides;                   ///< that training will get, which may change its test rows
  /// Whether the user has handed over the inputs and the labels as such. Then no labels are guessed, and no input is
  /// left out without a word.
  bool has_roles = false;
  std::string dates{};  ///< the order of dates whose values leave it open, as a view's `dates` takes it
};

/// A config for a data set that gives each array's role and likely type, and leaves all else to `resolve`. `tell` hears
/// of what it leaves out to protect the results.
std::string propose_config(const Dataset& data, const Wishes& wishes, const Warn& tell);

}  // namespace manywing
