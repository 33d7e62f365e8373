#include "manywing/train.h"
#include "api/internals.h"
#include "parallel/cores.h"
#include "parallel/mpi/collective.h"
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

Model fit_on(Collective& collective, const Config& config, const Data& data, const FitOptions& options) {
  return Internals::wrap(train_in_memory({config, Internals::of(data), options.show_progress}, collective).value());
}

}  // namespace

TrainResult train(const Config& config, const TrainOptions& options, MPI_Comm ranks) {
  return on_all_ranks_or_none(ranks, [&](Collective& collective) {
    const Training training{config, std::nullopt, options.show_progress, options.should_stop};
    return train_in_folder(training, options.run, collective) ? TrainResult::kFinished : TrainResult::kStopped;
  });
}

Model fit(const Config& config, const Data& data, const FitOptions& options, MPI_Comm ranks) {
  return on_all_ranks_or_none(ranks, [&](Collective& collective) { return fit_on(collective, config, data, options); });
}

Model fit(const Config& config, const Data& data, const FitOptions& options) {
  SingleProcess alone(usable_cores());
  return fit_on(alone, config, data, options);
}

}  // namespace manywing
