#include "answers/clusters.h"

#include "answers/passes.h"
#include "core/limits.h"
#include "core/text.h"

namespace manywing {

void ClusterRequest::check() const {
  constexpr double kHighestResolution = 100;
  require_one_of("--method", method, {"graph", "kmeans"});
  if (clusters && resolution) refuse("--clusters and --resolution exclude each other.");
  if (clusters && (*clusters < 1 || *clusters > limits::kClusters))
    refuse("--clusters is {}, but must be from 1 to {}.", *clusters, limits::kClusters);
  if (resolution && !(*resolution > 0 && *resolution <= kHighestResolution))
    refuse("--resolution is {}, but must be above 0 and at most {}.", *resolution, kHighestResolution);
  if (!clusters && method == "kmeans") refuse("--method kmeans needs the number of --clusters.");
}

Groups cluster_rows(const TrainedModel& model, const Split& rows, const ClusterRequest& request, const Warn& warn) {
  request.check();
  if (rows.rows() == 0) refuse("{} has no rows.", rows.where());
  const size_t count = request.clusters.value_or(0);
  if (rows.rows() < count)
    refuse("--clusters is {}, but {} has only {}.", count, rows.where(), counted(rows.rows(), "row"));
  Vectors vectors;
  for_each_embedded(model, rows, {}, [&](size_t /*first*/, ConstWindow block) { vectors.append(block, rows.rows()); });
  const ConstWindow points = vectors.parts().front().window().dense();
  if (count == 0) return find_any_clusters(points, request.resolution, request.seed);
  const ClusterMethod method = request.method == "kmeans" ? ClusterMethod::kKMeans : ClusterMethod::kGraph;
  Groups clusters = find_clusters(points, count, method, request.seed);
  const size_t found = std::ranges::max(clusters) + 1;
  if (found < count) warn(fmt::format("The rows' embeddings have only {}.", counted(found, "different value")));
  return clusters;
}

}  // namespace manywing
