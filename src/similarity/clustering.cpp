#include "similarity/clustering.h"

#include <cmath>
#include <numeric>
#include <set>

#include "kernels/decompositions.h"
#include "kernels/processor.h"
#include "kernels/vectors.h"
#include "similarity/similarity.h"

namespace manywing {
namespace {

/// A row's nearest rows, the nearest first.
using Neighbours = std::vector<std::vector<Match>>;

/// The edge to the neighbour at `index` in a row's list.
float edge_weight(size_t index) { return 1 / static_cast<float>(index + 1); }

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

/// The leading `count` eigenvectors of the normalised graph [rows x count], with each row at unit length (Ng, Jordan
/// and Weiss). There must be at least `count` rows.
///
/// By subspace iteration, which unlike Lanczos's method finds all vectors of a repeated eigenvalue. A graph has one for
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

constexpr size_t kNeighbours = 20;

using RowNumbers = std::vector<std::uint32_t>;

/// Rows that differ only in their scale give the same point only up to rounding.
bool are_copies(std::span<const float> first, std::span<const float> second) {
  constexpr float kRounding = 1e-6F;
  return std::ranges::equal(first, second, [](float a, float b) { return std::abs(a - b) <= kRounding; });
}

/// For each row, the one that stands for it and for all its copies. Copies follow each other closely along any
/// direction, so a row is compared with only a few others.
RowNumbers find_originals(ConstWindow points) {
  constexpr size_t kCompared = 32;
  const Matrix direction = random_normal(Key(0), 1, points.columns);
  std::vector<std::pair<float, std::uint32_t>> along;
  for (std::uint32_t r = 0; r < points.rows; ++r) along.emplace_back(dot(points.row(r), direction.row(0)), r);
  std::ranges::sort(along);
  RowNumbers originals(points.rows);
  RowNumbers different;
  for (const auto& entry : along) {
    const std::uint32_t row = entry.second;
    const auto recent = std::span(different).last(std::min(kCompared, different.size()));
    const auto same =
        std::ranges::find_if(recent, [&](size_t other) { return are_copies(points.row(row), points.row(other)); });
    originals[row] = same == recent.end() ? row : *same;
    if (originals[row] == row) different.push_back(row);
  }
  return originals;
}

/// The rows that the graph is built on: a sample, in which each point stands once. Copies of a row would be each
/// other's only neighbours, and so a cluster of their own.
RowNumbers draw_landmarks(const RowNumbers& originals, size_t clusters, Key key) {
  constexpr size_t kLandmarks = 10'000;
  constexpr size_t kForEachCluster = 20;
  std::set<std::uint32_t> rows;
  for (const size_t row : draw_rows(key, originals.size(), std::max(kLandmarks, kForEachCluster * clusters)))
    rows.insert(originals[row]);
  return {rows.begin(), rows.end()};
}

/// Each row's place on the graph, followed by the row itself, which decides where the graph says nothing, as between
/// its separate pieces. A row that is not on the graph takes the mean place of its neighbours there.
Matrix with_places_on_graph(ConstWindow points, const RowNumbers& originals, size_t count, Key key) {
  constexpr size_t kBlockRows = 8192;
  constexpr size_t kMostCoordinates = 200;  // Their cost grows with the square of their number.
  const RowNumbers landmark_rows = draw_landmarks(originals, count, key);
  const Matrix landmark_points = rows_at(points, landmark_rows);
  Vectors landmarks;
  landmarks.append(landmark_points.window(), landmark_rows.size());
  const Similarity similarity(landmarks);
  const auto neighbours_of = [&](const Matrix& rows, bool are_landmarks) {
    Vectors queries;
    queries.append(rows.window(), rows.rows());
    return similarity.nearest(queries, draw_rows(key, rows.rows(), 0), kNeighbours, are_landmarks);
  };
  const Matrix places =
      spectral_coordinates(neighbours_of(landmark_points, true), std::min({count, landmarks.rows(), kMostCoordinates}));

  Matrix result(points.rows, places.columns() + points.columns);
  const Window own_places = result.window().slice_columns(0, places.columns());
  copy(points, result.window().slice_columns(places.columns(), points.columns));
  for (size_t i = 0; i < landmark_rows.size(); ++i)
    std::ranges::copy(places.row(i), own_places.row(landmark_rows[i]).begin());
  RowNumbers others;
  for (std::uint32_t r = 0; r < points.rows; ++r) {
    if (originals[r] == r && !std::ranges::binary_search(landmark_rows, r)) others.push_back(r);
  }
  for (size_t first = 0; first < others.size(); first += kBlockRows) {
    const auto rows = std::span(others).subspan(first, std::min(kBlockRows, others.size() - first));
    const Neighbours nearest = neighbours_of(rows_at(points, rows), false);
    for (size_t r = 0; r < rows.size(); ++r) {
      for (size_t i = 0; i < nearest[r].size(); ++i)
        add_scaled(places.row(nearest[r][i].index), edge_weight(i), own_places.row(rows[r]));
      normalize(own_places.row(rows[r]));
    }
  }
  for (size_t r = 0; r < points.rows; ++r) {
    if (originals[r] != r) std::ranges::copy(result.row(originals[r]), result.row(r).begin());
  }
  return result;
}

Groups numbered_by_size(Groups groups, size_t count) {
  std::vector<size_t> sizes(count);
  for (const std::uint32_t group : groups) ++sizes[group];
  Groups order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t group) { return sizes[group]; });
  Groups numbers(count);
  for (std::uint32_t place = 0; place < count; ++place) numbers[order[place]] = place;
  for (std::uint32_t& group : groups) group = numbers[group];
  return groups;
}

}  // namespace

Groups find_clusters(ConstWindow points, size_t count, ClusterMethod method, size_t seed) {
  const Key key = Key(seed).with("clusters");
  const RowNumbers originals = find_originals(points);
  Groups groups =
      method == ClusterMethod::kKMeans
          ? k_means(points, count, key)
          : k_means(with_places_on_graph(points, originals, count, key.with("landmarks")).window(), count, key);
  for (size_t r = 0; r < points.rows; ++r) groups[r] = groups[originals[r]];
  return numbered_by_size(groups, count);
}

}  // namespace manywing
