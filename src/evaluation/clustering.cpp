#include "evaluation/clustering.h"

#include <numeric>
#include <set>

#include "evaluation/neighbour_graph.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

constexpr size_t kNeighbours = 20;

/// The rows that the graph is built on: a sample, in which each point stands once. Copies of a row would be each
/// other's only neighbours, and so a cluster of their own.
std::vector<std::uint32_t> draw_landmarks(ConstWindow points, size_t clusters, Key key) {
  constexpr size_t kLandmarks = 10'000;
  constexpr size_t kForEachCluster = 20;
  const auto is_before = [&](size_t a, size_t b) {
    return std::ranges::lexicographical_compare(points.row(a), points.row(b));
  };
  std::set<size_t, decltype(is_before)> seen(is_before);
  std::vector<std::uint32_t> rows = draw_rows(key, points.rows, std::max(kLandmarks, kForEachCluster * clusters));
  std::erase_if(rows, [&](size_t row) { return !seen.insert(row).second; });
  return rows;
}

/// Each row's place on the graph, followed by the row itself, which decides where the graph says nothing, as between
/// its separate pieces. A row that is not on the graph takes the mean place of its neighbours there.
Matrix with_places_on_graph(ConstWindow points, size_t count, Key key) {
  constexpr size_t kBlockRows = 8192;
  constexpr size_t kMostCoordinates = 200;  // Their cost grows with the square of their number.
  const std::vector<std::uint32_t> landmark_rows = draw_landmarks(points, count, key);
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
  std::vector<std::uint32_t> others;
  std::ranges::set_difference(draw_rows(key, points.rows, 0), landmark_rows, std::back_inserter(others));
  for (size_t first = 0; first < others.size(); first += kBlockRows) {
    const auto rows = std::span(others).subspan(first, std::min(kBlockRows, others.size() - first));
    const Neighbours nearest = neighbours_of(rows_at(points, rows), false);
    for (size_t r = 0; r < rows.size(); ++r) {
      const bool is_copy = std::ranges::equal(points.row(rows[r]), landmark_points.row(nearest[r][0].index));
      for (size_t i = 0; i < (is_copy ? 1 : nearest[r].size()); ++i)
        add_scaled(places.row(nearest[r][i].index), edge_weight(i), own_places.row(rows[r]));
      normalize(own_places.row(rows[r]));
    }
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
  if (method == ClusterMethod::kKMeans) return numbered_by_size(k_means(points, count, key), count);
  const Matrix extended = with_places_on_graph(points, count, key.with("landmarks"));
  return numbered_by_size(k_means(extended.window(), count, key), count);
}

}  // namespace manywing
