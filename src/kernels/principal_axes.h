#pragma once

#include "core/rows.h"

namespace manywing {

/// [1 x columns]
Matrix mean_of(const Rows& rows);

/// The directions in which some rows vary most, the strongest first.
struct PrincipalAxes {
  PrincipalAxes() = default;
  /// Finds up to `count`. Those without variance are left out. Sparse rows stay sparse.
  PrincipalAxes(const Rows& rows, size_t count);

  /// Divides each axis by the root of its variance plus `damping` times that of them all, which keeps the weakest ones
  /// small.
  void whiten(float damping);
  /// The coordinates of any rows along the first `most` of them [rows x axes].
  Matrix scores(const Rows& rows, size_t most = SIZE_MAX) const;

  Matrix mean;                    ///< [1 x columns]
  Matrix axes;                    ///< [columns x axes]
  std::vector<float> deviations;  ///< of the rows along each axis
};

}  // namespace manywing
