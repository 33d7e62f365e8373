#include "similarity/neighbour_graph.h"

#include <cmath>

#include "kernels/decompositions.h"
#include "kernels/processor.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

/// Symmetric and sparse. Each edge is divided by the roots of its ends' degrees, so the eigenvalues lie in [-1, 1].
RowStore normalised_graph(const Neighbours& neighbours) {
  std::vector<std::vector<std::pair<std::uint32_t, float>>> edges(neighbours.size());
  std::vector<float> degrees(neighbours.size());
  for (std::uint32_t row = 0; row < neighbours.size(); ++row) {
    for (size_t i = 0; i < neighbours[row].size(); ++i) {
      const std::uint32_t other = neighbours[row][i].index;
      edges[row].emplace_back(other, edge_weight(i));
      edges[other].emplace_back(row, edge_weight(i));
      degrees[row] += edge_weight(i);
      degrees[other] += edge_weight(i);
    }
  }
  RowStore graph(neighbours.size(), true);
  for (size_t row = 0; row < edges.size(); ++row) {
    for (auto& [other, weight] : edges[row]) weight /= std::sqrt(degrees[row] * degrees[other]);
    graph.append_unsorted(edges[row]);
  }
  return graph;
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

/// Subspace iteration, which unlike Lanczos's method finds all vectors of a repeated eigenvalue. A graph has one for
/// each of its separate pieces.
Matrix spectral_coordinates(const Neighbours& neighbours, size_t count) {
  constexpr int kRounds = 7;
  const size_t spare = 10 + count / 10;
  const RowStore graph = normalised_graph(neighbours);
  Matrix basis = random_normal(Key(0), graph.rows(), std::min(count + spare, graph.rows()));
  Eigensystem within;
  for (int round = 0; round < kRounds; ++round) {
    const float cut = round == 0 ? 0.5F : std::clamp(within.values.back(), -0.5F, 0.995F);
    basis = damp_below(cut, graph.window(), std::move(basis));
    const BlasThreads one(1, 1);  // The last bits of OpenBLAS vary with its threads, and so with the ranks.
    orthonormalize_columns(basis);
    const Matrix image = product(graph.window(), basis.window());
    within = symmetric_eigensystem(transposed_product(basis.window(), image.window()).window());
    basis = product(basis.window(), within.vectors.window());
  }
  Matrix coordinates(basis.window().slice_columns(0, count));
  for (size_t r = 0; r < coordinates.rows(); ++r) normalize(coordinates.row(r));
  return coordinates;
}

}  // namespace manywing
