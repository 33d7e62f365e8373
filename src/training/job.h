#pragma once

#include "core/collective.h"
#include "manywing/train.h"

namespace manywing {

/// `train` on any Collective: settles the settings, loads the data, resumes, runs the loop and writes the results.
TrainResult train(const Config& config, const TrainOptions& options, Collective& collective);

}  // namespace manywing
