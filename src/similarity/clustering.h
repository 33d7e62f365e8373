#pragma once

#include "similarity/kmeans.h"

namespace manywing {

enum class ClusterMethod { kGraph, kKMeans };

/// Divides points of length 1 or 0 into up to `count` clusters, which are numbered from the largest down. There are
/// fewer only if there are fewer different points. Points that differ only by rounding share a cluster.
Groups find_clusters(ConstWindow points, size_t count, ClusterMethod method, size_t seed);

}  // namespace manywing
