#pragma once

#include "kernels/cpu/sort.h"
#include "similarity/kmeans.h"
#include "similarity/unit_vectors.h"

namespace manywing {

/// For each of some points, the one that stands for it and for all that differ from it only by rounding.
Groups find_originals(ConstWindow points);

/// Joins each of a sample of the points, its landmarks, to the nearest of the others.
class NeighbourGraph {
 public:
  /// The points, of length 1 or 0, must outlive it.
  NeighbourGraph(ConstWindow points, const Groups& originals, size_t most_landmarks, Key key);

  /// Those of the landmarks. Each stands once, or copies would be each other's only neighbours, and so a cluster of
  /// their own.
  ConstWindow points() const { return vectors_.parts().front().window().dense(); }
  /// Symmetric and sparse, with edges to so many `neighbours` of each landmark.
  RowStore edges(size_t neighbours) const;
  /// Gives the landmarks' groups to all originals, by the votes of the nearest.
  Groups spread(const Groups& of_landmarks) const;

 private:
  std::vector<std::vector<Match>> nearest(std::span<const std::uint32_t> rows, size_t count, bool are_landmarks) const;

  ConstWindow points_;
  Groups landmarks_;
  Groups others_;
  Vectors vectors_;
};

}  // namespace manywing
