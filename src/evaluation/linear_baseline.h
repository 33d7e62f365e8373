#pragma once

#include "answers/passes.h"
#include "evaluation/linear_maps.h"

namespace manywing {

/// PCA of a model's unwhitened views, with as many dimensions as the model has. Where the queries and the gallery have
/// different views, CCA between those.
struct LinearBaseline {
  /// Learns from some of the selection's training rows, or else of its own. Nothing if a view is too wide for that, or
  /// those rows do not suit the model. The root learns, and every rank gets the result.
  static std::optional<LinearBaseline> fit(const TrainedModel& for_queries, const TrainedModel* for_gallery,
                                           const Selection& selection, const SharedWork& work);

  LinearMap queries;
  LinearMap gallery;
};

Vectors mapped_vectors(const LinearMap& map, const TrainedModel& model, const Split& split, const SharedWork& work);

}  // namespace manywing
