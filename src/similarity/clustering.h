#pragma once

#include <optional>

#include "similarity/kmeans.h"

namespace manywing {

enum class ClusterMethod { kGraph, kKMeans };

/// Divides points of length 1 or 0 into up to `count` clusters, which are numbered from the largest down. There are
/// fewer only if there are fewer different points. Points that differ only by rounding share a cluster.
Groups find_clusters(ConstWindow points, size_t count, ClusterMethod method, size_t seed);

/// The same without a count: the communities of their graph. Without a `resolution`, it chooses one.
Groups find_any_clusters(ConstWindow points, std::optional<double> resolution, size_t seed);

}  // namespace manywing
