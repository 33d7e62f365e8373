#pragma once

#include "answers/passes.h"
#include "core/figures.h"
#include "similarity/kmeans.h"

namespace manywing {

/// How well the clusters of some rows agree with their classes: the "accuracy" under the best one-to-one matching, the
/// mutual information over the mean of the two entropies ("nmi"), and the adjusted Rand index ("ari").
Figures score_clusters(const Groups& clusters, const Groups& classes);

struct Clustering {
  size_t clusters = 0;
  size_t rows = 0;           ///< that were clustered
  size_t labelled_rows = 0;  ///< that were scored
  Figures figures;
  Figures pca{};  ///< this and the next are of the baselines, if there are any
  Figures best_view{};
};

/// Clusters the rows that `cluster` would, into as many clusters as they have classes: some rows can cluster far
/// better alone than among all. If any labels have shaped the model, only the selected rows are scored. Every rank of
/// `work` must make the same calls.
class ClusterTrial {
 public:
  ClusterTrial(const Settings& settings, const Selection& selection, const SharedWork& work);

  /// Of the rows that are clustered among those that `cluster` takes, which may be more than `evaluate.max_queries`.
  const std::vector<std::uint32_t>& places() const { return places_; }

  using VectorsOf = std::function<Vectors(const Split&)>;
  /// For the model's vectors, and then for those of each baseline that there is. Nothing unless the labels are classes:
  /// at most one in a row, and at least two in all. Nothing for sparse vectors either. Only the root gets the result.
  std::optional<Clustering> measure(const std::vector<VectorsOf>& rivals) const;

 private:
  void read_classes(const std::string& array, const Split& selected);
  Figures score(const Vectors& vectors) const;

  SharedWork work_;
  std::vector<std::uint32_t> places_;
  Split rows_;
  size_t clusters_ = 0;         ///< 0 if there is nothing to measure
  std::vector<size_t> scored_;  ///< among `rows_`
  Groups classes_;              ///< of those
};

}  // namespace manywing
