#pragma once

#include "similarity/clustering.h"
#include "trained/trained_model.h"

namespace manywing {

struct ClusterRequest {
  std::optional<size_t> clusters;  ///< With neither this nor the next, their number is found.
  std::optional<double> resolution;
  std::string method = "graph";
  size_t seed = 0;

  /// Refuses what is wrong whatever the rows are.
  void check() const;
};

/// The cluster of each row by its embedding. They are numbered from 0, the largest first.
Groups cluster_rows(const TrainedModel& model, const Split& rows, const ClusterRequest& request, const Warn& warn);

}  // namespace manywing
