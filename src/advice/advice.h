#pragma once

#include "core/errors.h"
#include "data/dataset.h"

namespace manywing {

struct Wishes {
  Words labels;           ///< the arrays or columns to predict
  std::string relevance;  ///< one that only measures. With neither, those that are named like labels are predicted
  bool paper = false;     ///< the method of Tran et al.
};

/// A config for a data set, as TOML with comments, with each array's likely type. `tell` hears of what it leaves out
/// to protect the results.
std::string propose_config(const Dataset& data, const Wishes& wishes, const Warn& tell);

}  // namespace manywing
