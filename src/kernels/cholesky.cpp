#include "kernels/cholesky.h"

#include <array>
#include <cmath>
#include "kernels/products.h"

namespace manywing {
namespace {

/// y -= factor * x, from `first` on.
void subtract_multiple(std::span<const double> x, double factor, size_t first, std::span<double> y) {
  for (size_t i = first; i < y.size(); ++i) y[i] -= factor * x[i];
}

/// y -= factors[k] * row k of `rows`, for each k in turn, from `first` on. The rows are as long as y.
void subtract_multiples(std::span<const double> rows, std::span<const double> factors, size_t first,
                        std::span<double> y) {
  const auto row = [&](size_t k) { return rows.subspan(k * y.size(), y.size()); };
  size_t k = 0;
  // Four rows at a time save most loads and stores of y.
  for (; k + 4 <= factors.size(); k += 4) {
    const std::array x{row(k), row(k + 1), row(k + 2), row(k + 3)};
    const std::array factor{factors[k], factors[k + 1], factors[k + 2], factors[k + 3]};
    for (size_t i = first; i < y.size(); ++i)
      y[i] = y[i] - factor[0] * x[0][i] - factor[1] * x[1][i] - factor[2] * x[2][i] - factor[3] * x[3][i];
  }
  for (; k < factors.size(); ++k) subtract_multiple(row(k), factors[k], first, y);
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
  std::vector<double> above;
  for (size_t r = 0; r < size_; ++r) {
    const std::span own = row(r);
    const double diagonal = own[r];
    above.resize(r);
    for (size_t earlier = 0; earlier < r; ++earlier) above[earlier] = row(earlier)[r];
    subtract_multiples(upper_, above, r, own);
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

void Cholesky::solve(std::span<double> vector) const {
  for (size_t r = 0; r < size_; ++r) {
    vector[r] /= row(r)[r];
    subtract_multiple(row(r), vector[r], r + 1, vector);
  }
  for (size_t r = size_; r-- > 0;) {
    double rest = vector[r];
    for (size_t c = r + 1; c < size_; ++c) rest -= row(r)[c] * vector[c];
    vector[r] = rest / row(r)[r];
  }
}

// U times the inverse is lower triangular, with 1 / U_rr on its diagonal. That gives each row from the later ones.
Matrix Cholesky::inverse() const {
  std::vector<double> values(size_ * size_);
  for (size_t r = size_; r-- > 0;) {
    const std::span own = std::span(values).subspan(r * size_, size_);
    const std::span later_rows = std::span(values).subspan((r + 1) * size_);
    subtract_multiples(later_rows, row(r).subspan(r + 1), r + 1, own);
    const double reciprocal = 1 / row(r)[r];
    double rest = reciprocal;
    for (size_t c = r + 1; c < size_; ++c) {
      own[c] *= reciprocal;
      values[c * size_ + r] = own[c];
      rest -= row(r)[c] * own[c];
    }
    own[r] = rest * reciprocal;
  }
  Matrix result(size_, size_);
  std::ranges::transform(values, result.flat().begin(), [](double value) { return static_cast<float>(value); });
  return result;
}

Matrix least_squares(ConstWindow a, ConstWindow b, float ridge) {
  const Multiplier tiles(Engine::kTiles);
  const Matrix turned = transposed(a);
  Matrix squares(a.columns, a.columns);
  tiles.multiply(turned.window(), a, squares.window());
  float mean = 0;
  for (size_t c = 0; c < a.columns; ++c) mean += squares(c, c) / static_cast<float>(a.columns);
  for (size_t c = 0; c < a.columns; ++c) squares(c, c) += ridge * mean + std::numeric_limits<float>::min();
  Matrix across(a.columns, b.columns);
  tiles.multiply(turned.window(), b, across.window());
  Matrix solution(a.columns, b.columns);
  tiles.multiply(Cholesky(squares.window()).inverse().window(), across.window(), solution.window());
  return solution;
}

}  // namespace manywing
