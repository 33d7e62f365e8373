#include "data/schema/projections.h"

#include <cmath>

#include "core/random.h"
#include "kernels/cpu/activations.h"
#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"
#include "kernels/principal_axes.h"
#include "kernels/products.h"

namespace manywing {
namespace {

Multiplier in_order() { return Multiplier(Engine::kTiles); }

/// Columns beyond the number of rows become zeros.
void orthonormalize(Matrix& columns) {
  if (columns.columns() <= columns.rows()) return orthonormalize_columns(columns, Signs::kOfColumns);
  Matrix square(columns.window().slice_columns(0, columns.rows()));
  orthonormalize_columns(square, Signs::kOfColumns);
  fill(columns.window(), 0);
  copy(square.window(), columns.window());
}

Projector prepare_linear(const Arrays& statistics, bool /*for_sparse_rows*/) {
  const ConstWindow weight = statistics.at("weight").window();
  Matrix offset(1, weight.columns);
  in_order().multiply(statistics.at("mean").window(), weight, offset.window());
  scale(offset.flat(), -1);
  return [weight, offset](const Rows& rows, Window result) {
    in_order().multiply(rows, weight, result);
    add_bias(result, offset.flat());
  };
}

/// Of all rows with that projection, it gives the nearest to the mean.
Projector prepare_undoing_linear(const Arrays& statistics) {
  constexpr float kNegligible = 1e-6F;
  const ConstWindow weight = statistics.at("weight").window();
  const auto [squares, axes] = symmetric_eigensystem(transposed_product(weight, weight).window());
  std::vector<float> factors;
  for (const float square : squares) factors.push_back(square > kNegligible * squares.front() ? 1 / square : 0);
  Matrix scaled = axes;
  scale_columns(scaled.window(), factors);
  const Matrix inverse = product(scaled.window(), transposed(product(weight, axes.window()).window()).window());
  return [inverse, mean = statistics.at("mean").flat()](const Rows& rows, Window result) {
    in_order().multiply(rows, inverse.window(), result);
    add_bias(result, mean);
  };
}

Projector prepare_components(const Arrays& statistics, bool for_sparse_rows) {
  return [project = prepare_linear(statistics, for_sparse_rows)](const Rows& rows, Window result) {
    project(rows, result);
    // A row without tags would otherwise be the neighbour of every other such row.
    for (size_t r = 0; r < rows.rows(); ++r) {
      if (all_within(rows.values(r), 0)) std::ranges::fill(result.row(r), 0.0F);
    }
  };
}

/// Orthonormal columns that span the leading components, by subspace iteration. The mean is taken off after each
/// product, so that sparse rows stay sparse.
Matrix leading_subspace(const Rows& sample, size_t width) {
  constexpr int kRounds = 10;
  Matrix basis = random_normal(Key(0), sample.columns(), width);
  for (int round = 0; round < kRounds; ++round) {
    Matrix scores = product(sample, basis.window());
    Matrix offset = mean_of(scores.window());
    scale(offset.flat(), -1);
    add_bias(scores.window(), offset.flat());
    // Without this a round would square the ratio of two directions' scales, which float32 cannot hold.
    orthonormalize(scores);
    basis = transposed_product(sample, scores.window());
    orthonormalize(basis);
  }
  return basis;
}

/// Components beyond the number of the sample's columns are zeros.
Arrays fit_components(const Rows& sample, size_t columns) {
  // Spare directions make the wanted ones converge. Where they would be a large part of all, all are quicker.
  const size_t width = columns + std::max<size_t>(16, columns / 4);
  Matrix axes;
  if (sample.columns() <= std::clamp<size_t>(8 * width, 512, std::max<size_t>(4096, width))) {
    axes = covariance_eigensystem(sample).vectors;
  } else {
    const Matrix basis = leading_subspace(sample, width);
    const Matrix turn = covariance_eigensystem(product(sample, basis.window()).window()).vectors;
    axes = Matrix(basis.rows(), width);
    // The bits of the reproducible recipes rest on this engine.
    Multiplier(Engine::kBlas).multiply(basis.window(), turn.window(), axes.window());
  }
  Arrays statistics{{"mean", mean_of(sample)}, {"weight", Matrix(sample.columns(), columns)}};
  copy(axes.window().slice_columns(0, std::min(columns, axes.columns())), statistics.at("weight").window());
  return statistics;
}

/// As in probabilistic PCA, each component loses the variance of the noise, for which the next one stands.
Arrays fit_denoising(const Rows& sample, size_t columns) {
  Arrays statistics = fit_components(sample, columns + 1);
  Matrix scores(sample.rows(), columns + 1);
  prepare_linear(statistics, sample.is_sparse())(sample, scores.window());
  const Matrix by_component = transposed(scores.window());
  const auto variance = [&](size_t k) { return precise_dot(by_component.row(k), by_component.row(k)); };
  // Where all are equally strong, none is noise more than the others.
  const double noise = std::min(variance(columns), 0.9 * variance(0));
  std::vector<float> factors;
  for (size_t k = 0; k < columns; ++k)
    factors.push_back(variance(k) > noise ? static_cast<float>(std::sqrt(1 - noise / variance(k))) : 0);
  Matrix& weight = statistics.at("weight");
  weight = Matrix(weight.window().slice_columns(0, columns));
  scale_columns(weight.window(), factors);
  return statistics;
}

Arrays fit_whitening(const Rows& sample, size_t columns) {
  constexpr float kDamping = 0.002F;
  PrincipalAxes found(sample, columns);
  found.whiten(kDamping);
  const double variance = precise_dot(found.deviations, found.deviations) / static_cast<double>(columns);
  scale(found.axes.flat(), static_cast<float>(1 / std::sqrt(variance)));
  // Turned so that every column has some of every component. Dropout then disturbs them all alike, and drowns the weak.
  Matrix turn = random_normal(Key(0), columns, found.axes.columns());
  orthonormalize_columns(turn);
  return {{"mean", std::move(found.mean)},
          {"weight", product(found.axes.window(), transposed(turn.window()).window())}};
}

Arrays fit_kernel(const Rows& sample, size_t columns) {
  Matrix landmarks(columns, sample.columns());
  for (size_t j = 0; j < columns; ++j) sample.copy_row(j % sample.rows(), landmarks.row(j));
  const Matrix mean = mean_of(landmarks.window());
  std::vector<float> offset(sample.columns());
  double variance = 0;
  for (size_t j = 0; j < columns; ++j)
    variance += subtract(landmarks.row(j), mean.flat(), offset) / static_cast<double>(columns);
  // Two rows at the mean squared distance, which is twice the variance, then have the kernel exp(-2).
  Matrix gamma(1, 1);
  gamma(0, 0) = std::isnormal(static_cast<float>(variance)) ? static_cast<float>(1 / variance) : 1;
  return {{"landmarks", std::move(landmarks)}, {"gamma", std::move(gamma)}};
}

Projector prepare_kernel(const Arrays& statistics, bool for_sparse_rows) {
  // Distances come from products, which cancel where values lie far from 0. So dense rows are moved to the origin.
  Matrix landmarks = statistics.at("landmarks");
  Matrix offset = mean_of(landmarks.window());
  scale(offset.flat(), -1);
  if (!for_sparse_rows) add_bias(landmarks.window(), offset.flat());
  const float gamma = statistics.at("gamma")(0, 0);
  std::vector<float> squares;
  for (size_t j = 0; j < landmarks.rows(); ++j) squares.push_back(dot(landmarks.row(j), landmarks.row(j)));
  return [by_column = transposed(landmarks.window()), offset, gamma, squares](const Rows& given, Window result) {
    Matrix moved(given.dense());
    add_bias(moved.window(), offset.flat());
    const Rows rows = given.is_sparse() ? given : moved.window();
    in_order().multiply(rows, by_column.window(), result);
    for (size_t r = 0; r < rows.rows(); ++r) {
      const auto own_square = static_cast<float>(precise_dot(rows.values(r), rows.values(r)));
      affine(result.row(r), 2 * gamma, -gamma * own_square, result.row(r));
      add_scaled(squares, -gamma, result.row(r));
      exponentiate(result.row(r));
    }
  };
}

}  // namespace

const Projection kPrincipalComponents{fit_components, prepare_components, prepare_undoing_linear};
const Projection kDenoising{fit_denoising, prepare_components, prepare_undoing_linear};
const Projection kWhitening{fit_whitening, prepare_linear, prepare_undoing_linear};
const Projection kLandmarkKernel{fit_kernel, prepare_kernel};

}  // namespace manywing
