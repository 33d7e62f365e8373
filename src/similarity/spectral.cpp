#include "similarity/spectral.h"

#include <cmath>

#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"

namespace manywing {
namespace {

/// The eigenvalues then lie in [-1, 1].
void divide_by_degrees(RowStore& graph) {
  std::vector<float> degrees;
  for (size_t r = 0; r < graph.rows(); ++r) degrees.push_back(sum(graph.values(r)));
  for (size_t r = 0; r < graph.rows(); ++r) {
    const std::span others = graph.window().indices(r);
    for (size_t i = 0; i < others.size(); ++i) graph.values(r)[i] /= std::sqrt(degrees[r] * degrees[others[i]]);
  }
}

/// Multiplies by a Chebyshev polynomial of the graph that stays within 1 for the eigenvalues below `cut`, and grows as
/// fast above them as float32 can bear.
Matrix damp_below(float cut, const Rows& graph, Matrix vectors) {
  constexpr float kLogGrowth = 7;
  const float radius = (cut + 1) / 2;
  const float centre = (cut - 1) / 2;
  const int degree = std::max(1, static_cast<int>(kLogGrowth / std::acosh((1 - centre) / radius)));
  Matrix earlier(vectors.rows(), vectors.columns());
  for (int step = 0; step < degree; ++step) {
    Matrix next = product(graph, vectors.window());
    add_scaled(vectors.flat(), -centre, next.flat());
    scale(next.flat(), (step == 0 ? 1 : 2) / radius);
    add_scaled(earlier.flat(), -1, next.flat());
    earlier = std::exchange(vectors, std::move(next));
  }
  return vectors;
}

}  // namespace

// By subspace iteration, which unlike Lanczos's method finds all vectors of a repeated eigenvalue. A graph has one for
// each of its separate pieces.
Spectrum spectrum_of(RowStore graph, size_t count) {
  constexpr int kRounds = 7;
  const size_t spare = 10 + count / 10;
  divide_by_degrees(graph);
  Matrix basis = random_normal(Key(0), graph.rows(), std::min(count + spare, graph.rows()));
  Eigensystem within;
  for (int round = 0; round < kRounds; ++round) {
    const float cut = round == 0 ? 0.5F : std::clamp(within.values.back(), -0.5F, 0.995F);
    basis = damp_below(cut, graph.window(), std::move(basis));
    orthonormalize_columns(basis);
    const Matrix image = product(graph.window(), basis.window());
    within = symmetric_eigensystem(transposed_product(basis.window(), image.window()).window());
    basis = product(basis.window(), within.vectors.window());
  }
  Matrix coordinates(basis.window().slice_columns(0, count));
  for (size_t r = 0; r < coordinates.rows(); ++r) normalize(coordinates.row(r));
  return {std::move(coordinates), within.values[count - 1]};
}

}  // namespace manywing
