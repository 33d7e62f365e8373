#pragma once

#include "core/console.h"
#include "training/observer.h"
#include "training/validator.h"

namespace manywing {

/// How far training has come. By default, it has not begun.
struct Progress {
  Record record;
  /// Fills an array of the current stage's state, by its name in a Snapshot. All ranks call it together.
  std::function<void(const std::string& name, Window target)> load_state;
  Parameters best;  ///< on the root: those of the best epoch so far
};

/// The one training loop. It owns the position, validation, snapshots and stopping, and knows no kind of model.
class Loop {
 public:
  /// The model's parameters must belong to `start`.
  Loop(const Context& context, const Plan& plan, Validator& validator, Observers observers, Progress start);

  /// Returns false if it was stopped. Otherwise the parameters are the kept epoch's, on every rank.
  bool run(double loading_seconds);

 private:
  const StagePlan& current() const { return plan_->stages[record_.finished_stages.size()]; }
  /// Calls a function of each of the root's observers.
  template <class Event, class... Arguments>
  void tell(Event event, const Arguments&... arguments) const {
    if (!context_.collective.is_root()) return;
    for (Observer* observer : observers_) (observer->*event)(arguments...);
  }
  bool run_stage(Stage& stage);
  struct Flags {
    bool stop;
    bool checkpoint_is_due;
    bool diverged;
  };
  /// Makes the steps up to the next point at which all ranks agree, in an epoch of `steps`.
  Flags run_round(Stage& stage, size_t steps);
  /// Whether validation has waited long enough for a better epoch.
  bool has_stalled() const;
  bool wants_stop();
  void restore(Stage& stage);
  void end_epoch(Stage& stage);
  /// Moves all ranks' losses to the root, and fails if the stage has diverged.
  std::vector<ExactSum> collect_losses(Stage& stage);
  void keep_if_best(Stage& stage, const Figures& validation);
  void save(Stage& stage, size_t steps_done);

  Context context_;
  const Plan* plan_;
  Validator* validator_;
  Observers observers_;
  Record record_;
  decltype(Progress::load_state) load_state_;
  Parameters best_;            ///< on the root
  bool ends_at_best_ = false;  ///< if so, the model's own parameters are the best, and need no copy
  std::exception_ptr observers_error_;
  Stopwatch since_checkpoint_;
  double io_seconds_ = 0;  ///< since the last epoch ended
};

}  // namespace manywing
