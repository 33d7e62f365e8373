#pragma once

#include "core/matrix.h"

namespace manywing {

/// The factor of a small symmetric, positive definite matrix, in double. Unlike LAPACK's, its bits are the same on any
/// threads. An unknown that only rounding tells from the earlier ones is taken as independent of the later ones.
class Cholesky {
 public:
  explicit Cholesky(ConstWindow matrix);
  /// Of the rows and columns at `indices`.
  Cholesky(ConstWindow matrix, std::span<const std::uint32_t> indices);

  double log_determinant() const;
  /// Multiplies a vector by the inverse, in place.
  void solve(std::span<double> vector) const;
  Matrix inverse() const;

 private:
  void factorize();
  std::span<double> row(size_t r) { return std::span(upper_).subspan(r * size_, size_); }
  std::span<const double> row(size_t r) const { return std::span(upper_).subspan(r * size_, size_); }

  size_t size_;
  std::vector<double> upper_;  ///< U of the matrix U^T U. What lies below its diagonal is not used
};

/// The x with the least |a x - b|^2 + r |x|^2, where r is `ridge` times the mean square of a's columns.
Matrix least_squares(ConstWindow a, ConstWindow b, float ridge);

}  // namespace manywing
