#include "similarity/neighbour_graph.h"

#include <cmath>
#include <set>

#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"
#include "similarity/similarity.h"

namespace manywing {
namespace {

/// Rows that differ only in their scale give the same point only up to rounding.
bool are_copies(std::span<const float> first, std::span<const float> second) {
  constexpr float kRounding = 1e-6F;
  return std::ranges::equal(first, second, [](float a, float b) { return std::abs(a - b) <= kRounding; });
}

/// Of the edge to the neighbour at `index` in a row's list.
float edge_weight(size_t index) { return 1 / std::sqrt(static_cast<float>(index + 1)); }

}  // namespace

// Copies follow each other closely along any direction, so a row is compared with only a few others.
Groups find_originals(ConstWindow points) {
  constexpr size_t kCompared = 32;
  const Matrix direction = random_normal(Key(0), 1, points.columns);
  std::vector<std::pair<float, std::uint32_t>> along;
  for (std::uint32_t r = 0; r < points.rows; ++r) along.emplace_back(dot(points.row(r), direction.row(0)), r);
  std::ranges::sort(along);
  Groups originals(points.rows);
  Groups different;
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

NeighbourGraph::NeighbourGraph(ConstWindow points, const Groups& originals, size_t most_landmarks, Key key)
    : points_(points) {
  std::set<std::uint32_t> drawn;
  for (const size_t row : draw_rows(key, originals.size(), most_landmarks)) drawn.insert(originals[row]);
  for (std::uint32_t r = 0; r < points.rows; ++r) {
    if (originals[r] == r) (drawn.contains(r) ? landmarks_ : others_).push_back(r);
  }
  vectors_.append(rows_at(points, landmarks_).window(), landmarks_.size());
}

std::vector<std::vector<Match>> NeighbourGraph::nearest(std::span<const std::uint32_t> rows, size_t count,
                                                        bool are_landmarks) const {
  Vectors queries;
  queries.append(rows_at(points_, rows).window(), rows.size());
  return Similarity(vectors_).nearest(queries, draw_rows(Key(0), rows.size(), 0), count, are_landmarks);
}

RowStore NeighbourGraph::edges(size_t neighbours) const {
  const auto found = nearest(landmarks_, neighbours, true);
  std::vector<std::vector<std::pair<std::uint32_t, float>>> lists(found.size());
  for (std::uint32_t row = 0; row < found.size(); ++row) {
    for (size_t i = 0; i < found[row].size(); ++i) {
      lists[row].emplace_back(found[row][i].index, edge_weight(i));
      lists[found[row][i].index].emplace_back(row, edge_weight(i));
    }
  }
  RowStore graph(found.size(), true);
  for (auto& list : lists) graph.append_unsorted(list);
  return graph;
}

Groups NeighbourGraph::spread(const Groups& of_landmarks) const {
  constexpr size_t kBlockRows = 8192;
  constexpr size_t kVoters = 10;
  Groups groups(points_.rows);
  for (size_t i = 0; i < landmarks_.size(); ++i) groups[landmarks_[i]] = of_landmarks[i];
  for (size_t first = 0; first < others_.size(); first += kBlockRows) {
    const auto rows = std::span(others_).subspan(first, std::min(kBlockRows, others_.size() - first));
    const auto found = nearest(rows, kVoters, false);
    for (size_t r = 0; r < rows.size(); ++r) {
      std::map<std::uint32_t, float> votes;
      for (size_t i = 0; i < found[r].size(); ++i) votes[of_landmarks[found[r][i].index]] += edge_weight(i);
      groups[rows[r]] = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
    }
  }
  return groups;
}

}  // namespace manywing
