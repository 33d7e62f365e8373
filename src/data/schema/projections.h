#pragma once

#include <functional>

#include "core/rows.h"

namespace manywing {

/// Writes the projection of `rows` to `result`. A row's result does not depend on the other rows in the call.
using Projector = std::function<void(const Rows& rows, Window result)>;

/// A transform that gives a row other columns. It is learned from a sample of the training rows.
struct Projection {
  /// `sample` has at least one row, and is in random order.
  Arrays (*fit)(const Rows& sample, size_t columns);
  /// Does the work that all blocks of rows have in common. The statistics must outlive the result.
  Projector (*prepare)(const Arrays& statistics, bool for_sparse_rows);
  /// The same for the way back, which takes dense rows. Null if there is none.
  Projector (*prepare_undoing)(const Arrays& statistics) = nullptr;
};

/// On the leading principal components: (x - `mean`) `weight`.
extern const Projection kPrincipalComponents;
/// The same, less the variance of the noise.
extern const Projection kDenoising;
/// The same, with the components scaled to nearly the same variance, and to a mean variance of 1.
extern const Projection kWhitening;
/// A Gaussian kernel with each of some training rows: exp(-`gamma` |x - `landmarks`_j|^2).
extern const Projection kLandmarkKernel;

}  // namespace manywing
