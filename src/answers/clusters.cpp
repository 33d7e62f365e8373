#include "answers/clusters.h"

#include "answers/passes.h"
#include "core/limits.h"
#include "core/text.h"

namespace manywing {

void ClusterRequest::check() const {
  require_one_of("--method", method, {"graph", "kmeans"});
  if (clusters < 1 || clusters > limits::kClusters)
    refuse("--clusters is {}, but must be from 1 to {}.", clusters, limits::kClusters);
}

Groups cluster_rows(const TrainedModel& model, const Split& rows, const ClusterRequest& request, const Warn& warn) {
  request.check();
  if (rows.rows() < request.clusters)
    refuse("--clusters is {}, but {} has only {}.", request.clusters, rows.where(), counted(rows.rows(), "row"));
  Vectors vectors;
  for_each_embedded(model, rows, {}, [&](size_t /*first*/, ConstWindow block) { vectors.append(block, rows.rows()); });
  const ClusterMethod method = request.method == "kmeans" ? ClusterMethod::kKMeans : ClusterMethod::kGraph;
  Groups clusters = find_clusters(vectors.parts().front().window().dense(), request.clusters, method, request.seed);
  const size_t found = std::ranges::max(clusters) + 1;
  if (found < request.clusters)
    warn(fmt::format("The rows' embeddings have only {}.", counted(found, "different value")));
  return clusters;
}

}  // namespace manywing
