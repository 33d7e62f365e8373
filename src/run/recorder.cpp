#include "run/recorder.h"

#include <nlohmann/json.hpp>

#include "config/write.h"
#include "core/text.h"
#include "run/checkpoint.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

std::string log_line(const StagePlan& stage, const EpochResult& result) {
  using Json = nlohmann::ordered_json;
  const auto object_of = [](const Figures& figures) { return Json::object_t(figures.begin(), figures.end()); };
  Json line{{"format_version", 1},
            {"stage", stage.name},
            {"layer", stage.layer},
            {"epoch", result.epoch},
            {"rows", result.rows},
            {"seconds", result.seconds},
            {"time", object_of(result.time)},
            {"loss", result.loss},
            {"losses", object_of(result.losses)}};
  if (!stage.candidate.empty()) line["candidate"] = object_of(stage.candidate);
  if (!result.validation.empty()) line["validation"] = object_of(result.validation);
  return line.dump() + "\n";
}

std::string greeting_for(const Start& start) {
  if (start.kind == Start::Kind::kTrained) return "This run has finished its training.";
  if (start.checkpoint.empty()) return "";
  const Record& record = start.progress.record;
  return fmt::format("Resuming from {}: stage {}, {} done", start.checkpoint,
                     plan_training(start.model).stages[record.finished_stages.size()].name,
                     counted(record.epoch, "epoch"));
}

}  // namespace

Recorder::Recorder(RunFolder& folder, const Start& start, Console& console)
    : folder_(folder),
      console_(console),
      kind_(start.kind),
      stored_fingerprints_(start.model.schema.fingerprints),
      log_(start.log),
      greeting_(greeting_for(start)) {}

void Recorder::on_start(const TrainedModel& model, const Overview& /*overview*/) {
  if (kind_ != Start::Kind::kFresh) require_same_data(stored_fingerprints_, model, folder_.path());
  if (kind_ == Start::Kind::kModelOnly) return;
  if (!greeting_.empty()) console_.say(greeting_);
  Settings shown = model.settings;
  std::error_code absent;
  // So that the folder can move.
  if (fs::equivalent(shown.data.file, folder_.path() / kImportedFile, absent)) shown.data.file = kImportedFile;
  folder_.prepare(to_toml(shown));
  if (kind_ != Start::Kind::kTrained) folder_.withdraw_results();
  replace_if_changed(folder_.log(), log_);
}

void Recorder::on_epoch(const StagePlan& stage, const EpochResult& result) {
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) finish_writing();
  const std::string line = log_line(stage, result);
  log_ += line;
  append_to_file(folder_.log(), line);
}

void Recorder::on_snapshot(const Snapshot& snapshot) {
  finish_writing();
  const auto fill = [&](const Node& root) { write_checkpoint(snapshot, log_, root); };
  const auto file =
      std::make_shared<SealedWriter>(folder_.next_checkpoint(snapshot.stage, snapshot.steps), kCheckpointFormat, fill);
  writing_ = std::async(std::launch::async, [this, file, keep = snapshot.model.settings.checkpoint.keep] {
    file->commit();
    folder_.prune_checkpoints(keep);
  });
}

void Recorder::finish_writing() {
  if (writing_.valid()) std::exchange(writing_, {}).get();
}

void Recorder::on_stop(const StagePlan& stage, double epochs_done) {
  finish_writing();
  console_.say(fmt::format(
      "Stopped in the stage {} after {:.4g} of {} epochs, with a checkpoint. Run the same command to go on.",
      stage.name, epochs_done, stage.epochs));
}

}  // namespace manywing
