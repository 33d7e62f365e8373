#pragma once

#include "trained/trained_model.h"

namespace manywing {

/// Makes the parameters of `model` from networks that were trained apart. Their last layers are turned into the space
/// of the first, whose heads then give each one's own scores from its embedding. So the mean of the embeddings is an
/// embedding, and the heads give the mean of the scores from it. `views` are those of some rows.
void merge_members(std::span<const TrainedModel* const> members, std::span<const Input> views, TrainedModel& model);

}  // namespace manywing
