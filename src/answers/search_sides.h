#pragma once

#include "answers/predictor.h"

namespace manywing {

// Rows that have no view in common are compared by the chance that they have the same class, if a network has learnt
// classes. That is the product of their probabilities. Each side pads those to length 1 in a dimension of its own,
// which makes the product a cosine.

enum class Side { kAny, kQueries, kGallery };

/// Of the queries and of the gallery, for one model with two choices of views. kAny where they meet by their
/// embeddings.
std::pair<Side, Side> sides_of_search(const TrainedModel& for_queries, const TrainedModel& for_gallery);

/// What these embeddings search or are found with.
Matrix search_points(const TrainedModel& model, ConstWindow embedding, Side side);

}  // namespace manywing
