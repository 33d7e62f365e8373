#pragma once

#include "manywing/config.h"
#include "manywing/model.h"
#include "manywing/options.h"

namespace manywing {

/// Trains a model on `data`, in place of the config's `data.file`. It writes no file, and needs no MPI.
Model fit(const Config& config, const Data& data, const FitOptions& options = {});

}  // namespace manywing
