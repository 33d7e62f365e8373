#pragma once

#include "inference/trained_model.h"
#include "manywing/options.h"

namespace manywing {

/// Trains in a run folder, resuming if it can, and writes the results there. Returns the text of metrics.json on every
/// rank, or nothing if it was stopped.
std::optional<std::string> train_in_folder(const Config& config, const TrainOptions& options, Collective& collective);

/// Trains on `data` from the start, and writes nothing.
TrainedModel train_in_memory(const Config& config, const Dataset& data, bool show_progress, Collective& collective);

}  // namespace manywing
