#include "similarity/communities.h"

#include <numeric>

#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

/// Moves one node after another to the community of a neighbour, for as long as that raises the modularity.
void move_nodes(const Rows& graph, double resolution, Key key, Groups& communities) {
  constexpr size_t kMostSweeps = 20;
  constexpr double kLeastGain = 1e-9;
  std::vector<double> degrees;
  std::vector<double> totals(graph.rows());
  for (size_t node = 0; node < graph.rows(); ++node)
    totals[communities[node]] += degrees.emplace_back(sum(graph.values(node)));
  const double by_chance = resolution / std::accumulate(degrees.begin(), degrees.end(), kLeastGain);
  const Permutation shuffle(key, graph.rows());
  std::vector<size_t> order;
  for (size_t i = 0; i < graph.rows(); ++i) order.push_back(shuffle(i));
  std::vector<double> links(graph.rows());
  bool has_moved = true;
  for (size_t sweep = 0; sweep < kMostSweeps && std::exchange(has_moved, false); ++sweep) {
    for (const size_t node : order) {
      graph.for_each_nonzero(node,
                             [&](size_t other, float edge) { links[communities[other]] += other == node ? 0 : edge; });
      std::uint32_t best = communities[node];
      totals[best] -= degrees[node];
      const auto gain = [&](size_t community) {
        return links[community] - by_chance * degrees[node] * totals[community];
      };
      for (const std::uint32_t other : graph.indices(node)) {
        if (gain(communities[other]) > gain(best) + kLeastGain) best = communities[other];
      }
      for (const std::uint32_t other : graph.indices(node)) links[communities[other]] = 0;
      totals[best] += degrees[node];
      has_moved = std::exchange(communities[node], best) != best || has_moved;
    }
  }
}

/// Numbers the connected pieces of the communities, and returns how many there are.
size_t split_into_pieces(const Rows& graph, Groups& communities) {
  const auto none = static_cast<std::uint32_t>(graph.rows());
  Groups pieces(graph.rows(), none);
  std::uint32_t count = 0;
  for (std::uint32_t start = 0; start < graph.rows(); ++start) {
    if (pieces[start] != none) continue;
    pieces[start] = count++;
    for (Groups waiting{start}; !waiting.empty();) {
      const std::uint32_t node = waiting.back();
      waiting.pop_back();
      for (const std::uint32_t other : graph.indices(node)) {
        if (pieces[other] != none || communities[other] != communities[node]) continue;
        pieces[other] = pieces[node];
        waiting.push_back(other);
      }
    }
  }
  communities = std::move(pieces);
  return count;
}

/// With a node for each community.
RowStore contracted(const Rows& graph, const Groups& communities, size_t count) {
  std::vector<std::vector<std::pair<std::uint32_t, float>>> lists(count);
  for (size_t node = 0; node < graph.rows(); ++node)
    graph.for_each_nonzero(
        node, [&](size_t other, float edge) { lists[communities[node]].emplace_back(communities[other], edge); });
  RowStore smaller(count, true);
  for (auto& list : lists) smaller.append_unsorted(list);
  return smaller;
}

}  // namespace

Groups find_communities(const Rows& graph, double resolution, Key key) {
  Groups communities(graph.rows());
  std::iota(communities.begin(), communities.end(), 0);
  move_nodes(graph, resolution, key, communities);
  const size_t count = split_into_pieces(graph, communities);
  if (count == graph.rows()) return communities;
  const Groups joined = find_communities(contracted(graph, communities, count).window(), resolution, key.with(count));
  for (std::uint32_t& community : communities) community = joined[community];
  // A node that joined its first community too early can now leave it.
  move_nodes(graph, resolution, key, communities);
  split_into_pieces(graph, communities);
  return communities;
}

}  // namespace manywing
