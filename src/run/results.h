#pragma once

#include "core/collective.h"
#include "core/console.h"
#include "inference/trained_model.h"
#include "run/run_folder.h"

namespace manywing {

/// Reads everything that `write_results` will, so that a bad value there is found before training.
void check_evaluation_data(const Partition& partition, const TrainedModel& model, Collective& collective);

/// Writes model.h5, and then metrics.json, which it returns, and the report. A finished run keeps its model, but is
/// measured again: its test rows may have changed.
std::string write_results(TrainedModel model, const Partition& partition, RunFolder& folder, Console& console);

}  // namespace manywing
