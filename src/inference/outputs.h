#pragma once

#include "inference/trained_model.h"

namespace manywing {

// Both stream the rows in the file's order, and copy the split's `ids`.

/// Writes /embedding.
void write_embedding(const TrainedModel& model, const Split& split, bool unit_length, const fs::path& out);
/// Writes /<task>/scores and /<task>/prediction for each task.
void write_predictions(const TrainedModel& model, const Split& split, const fs::path& out);

}  // namespace manywing
