#pragma once

#include "core/rows.h"
#include "models/parameters.h"

namespace manywing {

/// Receives a loss's gradient as sums over the rows of a batch. Models hand over the factors and never multiply them,
/// so how the sums cross the ranks is none of their business. Every rank makes the same calls, even with no rows.
/// The factors may change as soon as a call returns.
class GradientSum {
 public:
  virtual ~GradientSum() = default;

  /// Adds left^T right to the gradient of `parameter` [m x n], with left [rows x m] and right [rows x n].
  virtual void add_products(const Parameter& parameter, const Rows& left, ConstWindow right) = 0;
  /// Adds each of `rows` [rows x n] to the gradient of `parameter` [1 x n].
  virtual void add_rows(const Parameter& parameter, ConstWindow rows) = 0;
};

}  // namespace manywing
