#include "manywing/train.h"
#include "api/internals.h"
#include "parallel/mpi_collective.h"
#include "run/train.h"

namespace manywing {
namespace {

/// The other ranks would wait for ever for one that left alone.
template <class Work>
auto on_all_ranks_or_none(MPI_Comm ranks, const Work& work) {
  MpiCollective collective(ranks);
  try {
    return work(collective);
  } catch (const std::exception& error) {
    if (collective.size() > 1 && !collective.failed_together()) collective.abort(error.what());
    throw;
  }
}

}  // namespace

TrainResult train(const Config& config, const TrainOptions& options, MPI_Comm ranks) {
  return on_all_ranks_or_none(ranks, [&](Collective& collective) {
    return train_in_folder(config, options, collective) ? TrainResult::kFinished : TrainResult::kStopped;
  });
}

Model fit(const Config& config, const Data& data, const FitOptions& options, MPI_Comm ranks) {
  return on_all_ranks_or_none(ranks, [&](Collective& collective) {
    return Internals::wrap(train_in_memory(config, Internals::of(data), options.show_progress, collective));
  });
}

Model fit(const Config& config, const Data& data, const FitOptions& options) {
  SingleProcess alone(allowed_cores().size());
  return Internals::wrap(train_in_memory(config, Internals::of(data), options.show_progress, alone));
}

}  // namespace manywing
