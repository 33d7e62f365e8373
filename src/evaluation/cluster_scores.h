#pragma once

#include "core/figures.h"
#include "similarity/kmeans.h"
#include "similarity/similarity.h"

namespace manywing {

/// How well the clusters of some rows agree with their classes: the "accuracy" under the best one-to-one matching, the
/// mutual information over the mean of the two entropies ("nmi"), and the adjusted Rand index ("ari").
Figures score_clusters(const Groups& clusters, const Groups& classes);

struct Clustering {
  size_t clusters = 0;
  size_t rows = 0;  ///< that were clustered
  size_t labelled_rows = 0;
  Figures figures;
  Figures pca{};  ///< of the baseline, if there is one
};

/// Clusters up to `most_rows` of the rows, drawn by `seed`, into as many clusters as they have classes, and scores
/// those that have one. Nothing unless the labels are classes: at most one in a row, and at least two in all. Nothing
/// for sparse vectors either.
std::optional<Clustering> measure_clustering(const Vectors& embedding, const Rows& labels, size_t most_rows,
                                             size_t seed);

}  // namespace manywing
