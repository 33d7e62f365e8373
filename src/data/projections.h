#pragma once

#include "core/rows.h"

namespace manywing {

/// A transform that gives a row other columns. It is learned from a sample of the training rows.
struct Projection {
  /// `sample` has at least one row, and is in random order.
  Arrays (*fit)(const Rows& sample, size_t columns);
  /// A row's result does not depend on the other rows in the call.
  void (*apply)(const Rows& rows, const Arrays& statistics, View result);
};

/// On the leading principal components: (x - `mean`) `weight`.
extern const Projection kPrincipalComponents;
/// A Gaussian kernel with each of some training rows: exp(-`gamma` |x - `landmarks`_j|^2).
extern const Projection kLandmarkKernel;

}  // namespace manywing
