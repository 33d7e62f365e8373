#pragma once

#include "core/console.h"
#include "manywing/train.h"
#include "training/checkpoint.h"
#include "training/run_folder.h"
#include "training/stage_display.h"
#include "training/trainer.h"
#include "training/validator.h"

namespace manywing {

/// The one training loop. It owns the position, the log, checkpoints and stopping, and knows no kind of model.
class Loop {
 public:
  /// `folder` is null on all ranks but the root.
  Loop(const Context& context, const Plan& plan, Validator& validator, RunFolder* folder, Console& console,
       std::function<bool()> should_stop);

  /// Goes on from `start`, to which the model's parameters must belong. When it finishes they are the kept epoch's.
  TrainResult run(Progress start, double loading_seconds);

 private:
  const StagePlan& current() const { return plan_->stages[progress_.record.finished_stages.size()]; }
  TrainResult run_stage(Stage& stage);
  struct Flags {
    bool stop;
    bool checkpoint_is_due;
    bool diverged;
  };
  /// Makes the steps up to the next point at which all ranks agree, in an epoch of `steps`: one, unless they average.
  Flags run_round(Stage& stage, size_t steps);
  float rate_factor(size_t step) const;
  void restore(Stage& stage);
  EpochResult end_epoch(Stage& stage);
  /// Moves all ranks' losses to the root, and fails if the stage has diverged.
  std::vector<ExactSum> collect_losses(const Stage& stage);
  void keep_if_best(const Figures& validation);
  void save(Stage& stage, size_t steps_done);

  Context context_;
  const Plan* plan_;
  Validator* validator_;
  RunFolder* folder_;
  Console* console_;
  std::function<bool()> should_stop_;
  Progress progress_;
  Stopwatch since_checkpoint_;
  double io_seconds_ = 0;  ///< since the last line of the log
};

}  // namespace manywing
