#pragma once

#include "core/rows.h"
#include "similarity/kmeans.h"

namespace manywing {

/// Divides a symmetric, sparse graph so that its modularity is high, by the Louvain method (Blondel et al. 2008). A
/// higher `resolution` gives more communities. Each is connected, and they are numbered from 0 without a gap.
Groups find_communities(const Rows& graph, double resolution, Key key);

}  // namespace manywing
