#pragma once

#include <future>

#include "run/start.h"

namespace manywing {

/// Keeps a run folder up to date while `fit` trains: its config, its log and its checkpoints.
class Recorder final : public Observer {
 public:
  Recorder(RunFolder& folder, const Start& start, Console& console);

  void on_start(const TrainedModel& model, const Overview& overview) override;
  void on_epoch(const StagePlan& stage, const EpochResult& result) override;
  void on_snapshot(const Snapshot& snapshot) override;
  void on_stop(const StagePlan& stage, double epochs_done) override;
  void on_end() override { finish_writing(); }

 private:
  /// Waits for the checkpoint that is on its way to the disk, and throws if it did not get there.
  void finish_writing();

  RunFolder& folder_;
  Console& console_;
  Start::Kind kind_;
  std::map<std::string, std::uint64_t> stored_fingerprints_;
  std::string log_;
  std::string greeting_;
  std::future<void> writing_;
};

/// Reads everything that `write_results` will, so that a bad value there is found before training.
void check_evaluation_data(const TrainingSplits& partition, const TrainedModel& model, Collective& collective);

/// Writes model.h5, and then metrics.json, which it returns, and the report. A finished run keeps its model, but is
/// measured again: its test rows may have changed. All ranks call it, and `folder` is null on all but the root.
std::string write_results(TrainedModel& model, const TrainingSplits& partition, RunFolder* folder, Console& console,
                          Collective& collective);

}  // namespace manywing
