#pragma once

#include "inference/trained_model.h"
#include "training/gradient.h"
#include "training/stage.h"
#include "training/training_data.h"

namespace manywing {

/// What every stage works with.
struct Context {
  TrainedModel& model;
  TrainingData& data;
  Collective& collective;

  const Settings& settings() const { return model.settings; }
  /// For this rank's part of a batch.
  Compute compute() const { return model.compute(data.stream.lanes(), Multiplier::Engine::kFaster); }
  /// What a stage does with its gradient: it only hands each batch's to an Optimizer; it reads that or changes the
  /// arrays itself; or it needs the exact sum over several batches.
  enum class Use { kOptimizer, kWhole, kFullBatch };
  std::unique_ptr<Gradient> gradient(std::vector<Trainable> arrays, Use use) const;
  bool is_inherited(const std::string& layer) const { return std::ranges::count(model.inherited, layer) > 0; }
  /// Sets `bias` [1 x columns] to `link` of each column's mean over all ranks.
  void start_bias(const std::string& bias, const Input& rows, float (*link)(double)) const;
};

/// How a kind of model is trained.
struct Trainer {
  /// Fills in the defaults that belong to this kind, and refuses settings that it cannot honour.
  void (*complete)(Settings& settings, size_t steps_per_epoch);
  /// The stages refer to `context`.
  Plan (*plan)(const Context& context);
  /// What its hungriest stage keeps for each row of the shard, besides the data.
  size_t (*kept_floats_per_row)(const Settings& settings);
};

const Trainer& trainer_of(const Settings& settings);

/// Fills in every default that depends on types or data.
void complete_settings(Settings& settings, size_t steps_per_epoch);

/// `usual` epochs, or as many more as it takes to make `updates` steps.
size_t default_epochs(size_t usual, size_t updates, size_t steps_per_epoch);

extern const Trainer kDbnTrainer;
extern const Trainer kHarmoniumTrainer;

}  // namespace manywing
