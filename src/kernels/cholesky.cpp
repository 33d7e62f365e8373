#include "kernels/cholesky.h"

#include <cmath>

namespace manywing {
namespace {

/// y -= factor * x, from `first` on.
void subtract_multiple(std::span<const double> x, double factor, size_t first, std::span<double> y) {
  for (size_t i = first; i < y.size(); ++i) y[i] -= factor * x[i];
}

}  // namespace

Cholesky::Cholesky(ConstWindow matrix) : size_(matrix.rows), upper_(size_ * size_) {
  for (size_t r = 0; r < size_; ++r) std::ranges::copy(matrix.row(r), row(r).begin());
  factorize();
}

Cholesky::Cholesky(ConstWindow matrix, std::span<const std::uint32_t> indices)
    : size_(indices.size()), upper_(size_ * size_) {
  for (size_t r = 0; r < size_; ++r) {
    for (size_t c = r; c < size_; ++c) row(r)[c] = matrix(indices[r], indices[c]);
  }
  factorize();
}

void Cholesky::factorize() {
  constexpr double kRounding = 1e-7;
  for (size_t r = 0; r < size_; ++r) {
    const std::span own = row(r);
    const double diagonal = own[r];
    for (size_t earlier = 0; earlier < r; ++earlier) subtract_multiple(row(earlier), row(earlier)[r], r, own);
    if (own[r] <= kRounding * diagonal) {
      std::ranges::fill(own, 0);
      own[r] = diagonal;
    }
    const double factor = 1 / std::sqrt(own[r]);
    for (double& value : own.subspan(r)) value *= factor;
  }
}

double Cholesky::log_determinant() const {
  double total = 0;
  for (size_t r = 0; r < size_; ++r) total += 2 * std::log(row(r)[r]);
  return total;
}

void Cholesky::solve_from(size_t first, std::span<double> vector) const {
  for (size_t r = first; r < size_; ++r) {
    vector[r] /= row(r)[r];
    subtract_multiple(row(r), vector[r], r + 1, vector);
  }
  for (size_t r = size_; r-- > first;) {
    double rest = vector[r];
    for (size_t c = r + 1; c < size_; ++c) rest -= row(r)[c] * vector[c];
    vector[r] = rest / row(r)[r];
  }
}

Matrix Cholesky::inverse() const {
  Matrix result(size_, size_);
  std::vector<double> column(size_);
  for (size_t c = 0; c < size_; ++c) {
    std::ranges::fill(column, 0);
    column[c] = 1;
    solve_from(c, column);
    for (size_t r = c; r < size_; ++r) result(r, c) = result(c, r) = static_cast<float>(column[r]);
  }
  return result;
}

}  // namespace manywing
