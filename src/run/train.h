#pragma once

#include "core/console.h"
#include "trained/trained_model.h"

namespace manywing {

/// What to train, and who follows it.
struct Training {
  Config config;
  std::optional<Dataset> data{};  ///< in place of the config's file; every rank must have all of it
  bool show_progress = false;
  std::function<bool()> should_stop{};  ///< asked after each step
  std::optional<Screen> screen{};
  /// A resumed run keeps the overrides that it is not given again, but takes a key that has left the config for a
  /// change. This is for callers whose overrides are all the config that their users write.
  bool overrides_are_config = false;
  size_t dimensions = 0;  ///< of the embedding, whatever layers lie below it; 0 leaves them to the config
};

struct FinishedRun {
  TrainedModel model;
  std::string metrics;  ///< the text of metrics.json
};

// Both give every rank the same result, or nothing if the training was stopped.

/// Trains in a run folder, resuming if it can, and writes the results there.
std::optional<FinishedRun> train_in_folder(const Training& training, const std::filesystem::path& run,
                                           Collective& collective);

/// Trains from the start, and writes nothing.
std::optional<TrainedModel> train_in_memory(const Training& training, Collective& collective);

}  // namespace manywing
