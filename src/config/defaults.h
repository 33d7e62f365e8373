#pragma once

#include <map>

#include "config/resolve.h"
#include "core/rounding.h"

// The parts of `resolve`.
namespace manywing {

/// A draft on its way to settings.
struct Resolution : Draft {
  const DataFacts& data;
  size_t training_rows = 1;
  bool follows_ranks = false;  ///< whether the batch is to grow with them

  /// `usual` epochs, or as many more as it takes to make `updates` steps.
  size_t epochs_for(size_t usual, size_t updates) const {
    const size_t steps = divided_up(training_rows, settings.batch_size);
    return std::max(usual, divided_up(updates, steps));
  }
};

/// A network trains its cosines as well: on its labels, or without tasks on the agreement of its views. This adds that
/// task, unless the config has one of its own or has switched it off.
void add_similarity_task(Draft& draft);
/// Whether no task says what matters, so that the views must.
bool learns_from_views(const Settings& settings);
/// The default of a network.
Words transform_for(ViewType type, const ViewFacts& view, const Resolution& draft);
/// The batch for which a network's rates and epochs are meant.
size_t usual_network_batch(const Settings& settings);
/// The tasks and the batch must be settled, but for the transforms of numbers to predict.
void complete_network(Resolution& draft);

/// Grows the usual batch for a job, and chooses those settings of `[parallel]` that go with it. The other settings must
/// be complete.
void choose_batch(Resolution& draft, const RankFacts& job);

/// Refuses settings that do not go together.
void check_settings(const Settings& settings);

/// Each key that has no effect on this model, with the reason. These are neither taken nor written.
std::map<std::string, std::string> idle_keys(const Settings& settings);

}  // namespace manywing
