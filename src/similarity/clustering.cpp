#include "similarity/clustering.h"

#include <numeric>

#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"
#include "kernels/threads.h"
#include "similarity/communities.h"
#include "similarity/neighbour_graph.h"
#include "similarity/spectral.h"

namespace manywing {
namespace {

constexpr size_t kMostLandmarks = 10'000;
constexpr size_t kFewNeighbours = 15;

/// How much nearer the points are to the others of their cluster than to those of the next (Rousseeuw 1987), by cosine.
double silhouette(ConstWindow points, const Groups& groups) {
  Matrix sums(std::ranges::max(groups) + 1, points.columns);
  std::vector<float> sizes(sums.rows());
  for (size_t r = 0; r < points.rows; ++r) {
    add_scaled(points.row(r), 1, sums.row(groups[r]));
    ++sizes[groups[r]];
  }
  if (sums.rows() == 1) return -1;
  double total = 0;
  for (size_t r = 0; r < points.rows; ++r) {
    const auto sum_of_cosines = [&](size_t group) { return dot(points.row(r), sums.row(group)); };
    if (sizes[groups[r]] == 1) continue;
    const float own = 1 - (sum_of_cosines(groups[r]) - dot(points.row(r), points.row(r))) / (sizes[groups[r]] - 1);
    float next = 2;
    for (size_t group = 0; group < sums.rows(); ++group) {
      if (group != groups[r] && sizes[group] > 0) next = std::min(next, 1 - sum_of_cosines(group) / sizes[group]);
    }
    if (std::max(own, next) > 0) total += (next - own) / std::max(own, next);
  }
  return total / static_cast<double>(points.rows);
}

/// Moves each point to the mean of its neighbours, again and again.
void draw_pieces_together(const Rows& edges, Matrix& points) {
  constexpr size_t kSteps = 30;
  for (size_t step = 0; step < kSteps; ++step) {
    points = product(edges, points.window());
    for (size_t r = 0; r < points.rows(); ++r) scale(points.row(r), 1 / std::max(1.0F, sum(edges.values(r))));
  }
}

/// Divides the landmarks by their places on the graph and by their points side by side. Those decide where the graph
/// says nothing, as between its separate pieces. Also tells whether it has about as many pieces as there are clusters.
std::pair<Groups, bool> cut_graph(const NeighbourGraph& graph, size_t neighbours, size_t count, Key key) {
  constexpr size_t kMostCoordinates = 200;  // Their cost grows with the square of their number.
  constexpr float kApart = 0.995F;
  const RowStore edges = graph.edges(neighbours);
  Matrix points(graph.points());
  const Spectrum spectrum = spectrum_of(edges, std::min({count, points.rows(), kMostCoordinates}));
  const bool lie_apart = spectrum.last_value >= kApart;
  // Or else k-means would rather divide a large piece than give a small one its own cluster.
  if (lie_apart) draw_pieces_together(edges.window(), points);
  Matrix both(points.rows(), points.columns() + spectrum.places.columns());
  copy(points.window(), both.window());
  copy(spectrum.places.window(), both.window().slice_columns(points.columns(), spectrum.places.columns()));
  return {k_means(both.window(), count, key), lie_apart};
}

/// Few neighbours follow clusters of any shape and size. But unless those lie apart, they would as soon cut a large
/// cluster in two as part it from the next. So a graph with many wins if its clusters are clearly tighter.
Groups spectral_clusters(const NeighbourGraph& graph, size_t count, Key key) {
  constexpr size_t kRowsForEach = 400;
  constexpr size_t kMostRows = 4000;
  constexpr double kClearly = 0.02;
  const ConstWindow points = graph.points();
  auto [by_few, lie_apart] = cut_graph(graph, kFewNeighbours, count, key);
  const size_t rows = std::min({points.rows, kRowsForEach * count, kMostRows});
  const size_t many = rows / count / 2;
  if (lie_apart || many <= kFewNeighbours) return by_few;
  const NeighbourGraph coarse(points, draw_rows(key, points.rows, 0), rows, key.with("coarse"));
  Groups by_many = coarse.spread(cut_graph(coarse, many, count, key).first);
  return silhouette(points, by_many) > silhouette(points, by_few) + kClearly ? by_many : by_few;
}

/// Those of the highest resolution whose silhouette is about the best. Beyond 1, it must go on rising clearly.
Groups best_communities(const NeighbourGraph& graph, Key key) {
  constexpr std::array kResolutions{0.05, 0.1, 0.2, 0.35, 0.6, 1.0, 2.0, 4.0, 8.0, 16.0};
  const RowStore edges = graph.edges(kFewNeighbours);
  std::array<std::pair<Groups, double>, kResolutions.size()> trials;
  const size_t threads = free_threads();
  Groups best;
  double highest = -1;
  for (size_t i = 0; i < trials.size(); ++i) {
    const size_t due = i % threads == 0 ? std::min(threads, trials.size() - i) : 0;
    in_parallel(due, threads, [&](size_t /*worker*/, size_t later) {
      auto& [groups, tightness] = trials.at(i + later);
      groups = find_communities(edges.window(), kResolutions.at(i + later), key);
      tightness = silhouette(graph.points(), groups);
    });
    const double resolution = kResolutions.at(i);
    auto& [found, own] = trials.at(i);
    const bool is_better = own >= highest + (resolution > 1 ? 0.02 : -0.005);
    if (!is_better && resolution >= 1) break;
    if (is_better) best = std::move(found);
    highest = std::max(highest, own);
  }
  return best;
}

/// Copies follow their originals, and the clusters are numbered from the largest down.
Groups numbered_by_size(Groups groups, const Groups& originals) {
  for (size_t r = 0; r < groups.size(); ++r) groups[r] = groups[originals[r]];
  const size_t count = std::ranges::max(groups) + 1;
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
  const Groups originals = find_originals(points);
  if (method == ClusterMethod::kKMeans) return numbered_by_size(k_means(points, count, key), originals);
  constexpr size_t kForEachCluster = 20;
  const NeighbourGraph graph(points, originals, std::max(kForEachCluster * count, kMostLandmarks),
                             key.with("landmarks"));
  return numbered_by_size(graph.spread(spectral_clusters(graph, count, key)), originals);
}

Groups find_any_clusters(ConstWindow points, std::optional<double> resolution, size_t seed) {
  const Key key = Key(seed).with("communities");
  const Groups originals = find_originals(points);
  const NeighbourGraph graph(points, originals, kMostLandmarks, key.with("landmarks"));
  const Groups of_landmarks = resolution ? find_communities(graph.edges(kFewNeighbours).window(), *resolution, key)
                                         : best_communities(graph, key);
  return numbered_by_size(graph.spread(of_landmarks), originals);
}

}  // namespace manywing
