#pragma once

#include "data/dataset.h"

namespace manywing {

/// A config for a data set, as TOML with comments, with each array's likely type. `labels` are the arrays to predict;
/// with none, those that are named like labels are.
std::string propose_config(const Dataset& data, const Words& labels);

}  // namespace manywing
