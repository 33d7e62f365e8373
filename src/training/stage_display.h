#pragma once

#include "core/console.h"
#include "training/results.h"
#include "training/stage.h"

namespace manywing {

/// What a person sees of one stage while it runs.
class StageDisplay {
 public:
  /// `epochs_done` is where this process takes the stage up; it may end in a fraction.
  StageDisplay(Console& console, const StagePlan& plan, size_t rows, double epochs_done);

  void after_step(double epochs_done);
  void after_epoch(const EpochResult& result);

 private:
  std::string title(size_t epoch) const;
  std::string time_left(double epochs_done) const;

  Console* console_;
  const StagePlan* plan_;
  size_t rows_;
  double epochs_at_start_;
  Stopwatch since_start_;
  std::optional<Stopwatch> since_line_;
  std::string last_loss_;
};

}  // namespace manywing
