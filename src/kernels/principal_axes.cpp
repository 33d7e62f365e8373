#include "kernels/principal_axes.h"

#include <cmath>

#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"

namespace manywing {
namespace {

void subtract_row(Matrix row, Matrix& matrix) {
  scale(row.flat(), -1);
  add_bias(matrix.window(), row.flat());
}

/// Products cancel where values lie far from 0, so dense rows are moved to their mean before any.
RowStore centred_if_dense(const Rows& rows, const Matrix& mean) {
  if (rows.is_sparse()) {
    RowStore same(rows.columns(), true);
    same.append(rows);
    return same;
  }
  Matrix centred(rows.dense());
  subtract_row(mean, centred);
  return RowStore(std::move(centred));
}

/// Scales the rows so that no square overflows, and returns what it divided them by.
float shrink_to_one(RowStore& rows) {
  float largest = std::numeric_limits<float>::min();
  for (size_t r = 0; r < rows.rows(); ++r) {
    for (const float value : rows.values(r)) largest = std::max(largest, std::abs(value));
  }
  for (size_t r = 0; r < rows.rows(); ++r) {
    for (float& value : rows.values(r)) value /= largest;
  }
  return largest;
}

Matrix centred_product(const Rows& rows, const Matrix& basis) {
  Matrix result = product(rows, basis.window());
  subtract_row(mean_of(result.window()), result);
  return result;
}

/// Orthonormal columns that nearly span the leading axes, by subspace iteration from a random start.
Matrix leading_subspace(const Rows& rows, size_t width) {
  const int rounds = width < rows.columns() ? 4 : 0;
  Matrix basis = random_normal(Key(0), rows.columns(), width);
  orthonormalize_columns(basis);
  for (int round = 0; round < rounds; ++round) {
    basis = transposed_product(rows, centred_product(rows, basis).window());
    orthonormalize_columns(basis);
  }
  return basis;
}

}  // namespace

Matrix mean_of(const Rows& rows) {
  std::vector<double> sums(rows.columns());
  for (size_t r = 0; r < rows.rows(); ++r)
    rows.for_each_nonzero(r, [&](size_t column, float value) { sums[column] += value; });
  Matrix mean(1, rows.columns());
  const auto count = static_cast<double>(std::max<size_t>(1, rows.rows()));
  for (size_t c = 0; c < sums.size(); ++c) mean(0, c) = static_cast<float>(sums[c] / count);
  return mean;
}

PrincipalAxes::PrincipalAxes(const Rows& rows, size_t count) : mean(mean_of(rows)), axes(rows.columns(), 0) {
  constexpr size_t kSpareAxes = 16;
  // Below this share of the largest, float32 cannot tell a variance from rounding.
  constexpr float kLeastShare = 1e-6F;
  if (rows.rows() < 2 || rows.columns() == 0) return;
  RowStore sample = centred_if_dense(rows, mean);
  const float unit = shrink_to_one(sample);
  const Matrix basis = leading_subspace(sample.window(), std::min(count + kSpareAxes, sample.columns()));
  const Matrix within = centred_product(sample.window(), basis);
  const Eigensystem system = symmetric_eigensystem(transposed_product(within.window(), within.window()).window());
  for (const float squares : system.values) {
    if (deviations.size() == count || squares <= kLeastShare * system.values.front()) break;
    deviations.push_back(unit * std::sqrt(squares / static_cast<float>(rows.rows())));
  }
  axes = product(basis.window(), system.vectors.window().slice_columns(0, deviations.size()));
}

void PrincipalAxes::whiten(float damping) {
  const auto floor = static_cast<float>(std::sqrt(damping * precise_dot(deviations, deviations)));
  std::vector<float> factors;
  for (const float deviation : deviations) factors.push_back(1 / std::hypot(deviation, floor));
  scale_columns(axes.window(), factors);
  scale_columns(as_row(std::span(deviations)), factors);
}

Matrix PrincipalAxes::scores(const Rows& rows, size_t most) const {
  const ConstWindow wanted = axes.window().slice_columns(0, std::min(most, axes.columns()));
  Matrix result = product(centred_if_dense(rows, mean).window(), wanted);
  if (rows.is_sparse()) subtract_row(product(mean.window(), wanted), result);
  return result;
}

}  // namespace manywing
