#pragma once

#include "training/stage.h"

namespace manywing {

/// Where a run stands. With the arrays of a checkpoint it is all that the loop needs to go on, on any number of ranks.
struct Record {
  /// 1 if the steps multiply with OpenBLAS, and 0 if with the tiles.
  static constexpr const char* kBlasMark = "uses_openblas";
  /// The steps of a block of rows, or 0 if all rows are one block.
  static constexpr const char* kBlockMark = "block_steps";

  /// The epochs of each stage that lies behind. Their number is the index of the current stage.
  std::vector<std::uint64_t> finished_stages;
  std::uint64_t epoch = 0;  ///< finished in the current stage
  std::uint64_t step = 0;   ///< finished in the current epoch
  double epoch_seconds = 0;
  double communication_seconds = 0;  ///< of those, on the root
  double waiting_seconds = 0;
  std::vector<ExactSum> losses;           ///< of the current epoch so far
  std::map<std::string, double> numbers;  ///< the stage's own, and the two marks

  std::uint64_t best_epoch = 0;  ///< from 1; 0 while there is none
  std::uint64_t best_stage = 0;
  double best_score = 0;  ///< higher is better

  std::uint64_t planned_epochs = 0;  ///< of the current stage
};

struct Overview {
  size_t training_rows;
  size_t validation_rows;
  size_t ranks;
  size_t threads;
  bool is_synthetic;
  std::string kernels;  ///< in words
};

struct EpochResult {
  size_t epoch = 0;  ///< from 1
  size_t rows = 0;
  double seconds = 0;
  double loss = 0;  ///< the sum of `losses`
  Figures losses;   ///< each a mean over the rows
  Figures validation;
  bool ends_early = false;  ///< whether validation ends the stage here
  Figures time;             ///< in seconds, by what they went on
};

/// All that it takes to go on from this moment, on any number of ranks.
struct Snapshot {
  const TrainedModel& model;
  const Record& record;
  const std::map<std::string, ConstWindow>& state;  ///< arrays that are per lane have the rows of all lanes
  const Parameters& best;
  std::string stage;            ///< such as "joint0"
  std::optional<size_t> steps;  ///< from the start of the stage; empty at its end
};

/// Follows `fit`. Only the root's observers are told anything, but those of every rank are asked whether to stop.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The data has been loaded and checked, and the model has its fingerprints. Nothing has been trained yet.
  virtual void on_start(const TrainedModel& /*model*/, const Overview& /*overview*/) {}
  virtual void on_warning(const std::string& /*text*/) {}
  /// A stage is taken up after `epochs_done`, which may end in a fraction.
  virtual void on_stage(const StagePlan& /*stage*/, double /*epochs_done*/) {}
  virtual void on_step(const StagePlan& /*stage*/, double /*epochs_done*/) {}
  virtual void on_epoch(const StagePlan& /*stage*/, const EpochResult& /*result*/) {}
  /// As often as the [checkpoint] settings ask, at the end of each stage, and before a stop.
  virtual void on_snapshot(const Snapshot& /*snapshot*/) {}
  virtual void on_stop(const StagePlan& /*stage*/, double /*epochs_done*/) {}
  /// The last stage has ended, and its snapshot has been given.
  virtual void on_end() {}
  /// Asked after each step. If it throws, all ranks stop, and then throw.
  virtual bool wants_stop() { return false; }
};

using Observers = std::vector<Observer*>;

}  // namespace manywing
