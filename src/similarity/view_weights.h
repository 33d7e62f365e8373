#pragma once

#include "core/rows.h"

namespace manywing {

/// One view of a sample of rows, as its principal components at about unit length.
struct ViewSample {
  Input points;
  bool has_few_columns;  ///< in the data, so that its rows form groups whatever they mean
};

/// How much each view should count in a search without labels. The highest weight is 1.
std::vector<float> weigh_views(std::span<const ViewSample> views);

}  // namespace manywing
