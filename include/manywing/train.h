#pragma once

#include <mpi.h>

#include <filesystem>
#include <functional>

#include "manywing/config.h"
#include "manywing/fit.h"

namespace manywing {

enum class TrainResult { kFinished, kStopped };

/// Trains on all ranks of `ranks`, which must all call it. Only rank 0's config is read. A fault in the input is thrown
/// as the same InputError on every rank. An error that the other ranks cannot be told of, such as running out of memory
/// within a step, is printed and aborts the job.
TrainResult train(const Config& config, const TrainOptions& options, MPI_Comm ranks);

/// `fit` on all ranks of `ranks`, in the same way. Each must pass all of the same data, and gets the same model.
Model fit(const Config& config, const Data& data, const FitOptions& options, MPI_Comm ranks);

}  // namespace manywing
