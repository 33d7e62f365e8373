#pragma once

#include "core/console.h"
#include "training/observer.h"

namespace manywing {

/// What a person sees of training while it runs.
class ProgressDisplay final : public Observer {
 public:
  explicit ProgressDisplay(Console& console) : console_(&console) {}

  void on_start(const TrainedModel& model, const Overview& overview) override;
  void on_warning(const std::string& text) override { console_->warn(text); }
  void on_stage(const StagePlan& stage, double epochs_done) override;
  void on_step(const StagePlan& stage, double epochs_done) override;
  void on_epoch(const StagePlan& stage, const EpochResult& result) override;

 private:
  std::string time_left(const StagePlan& stage, double epochs_done) const;

  Console* console_;
  size_t rows_ = 0;
  double epochs_at_start_ = 0;
  Stopwatch since_start_;
  std::optional<Stopwatch> since_line_;
  std::string last_loss_;
};

}  // namespace manywing
