#include "run/train.h"

#include "run/after_training.h"
#include "run/progress_display.h"
#include "run/recorder.h"
#include "training/fit.h"

namespace manywing {
namespace {

Console::Level level_of(bool show_progress, const Collective& collective) {
  if (!collective.is_root()) return Console::Level::kSilent;
  return show_progress ? Console::Level::kProgress : Console::Level::kWarnings;
}

void require_same_rows(const Start& start, Collective& collective) {
  std::uint64_t own = 0;
  collective.together("reading the data", [&] {
    for (const auto* encodings : {&start.model.schema.views, &start.model.schema.tasks}) {
      for (const Encoding& encoding : *encodings) {
        if (encoding.reads_array) own = mix(own) + mix(encoding.columns) + fingerprint(start.data.whole, encoding);
      }
    }
  });
  const std::uint64_t roots = collective.from_root("comparing the data", [&] { return own; });
  collective.together("comparing the data", [&] {
    if (own != roots)
      refuse("Rank {} has other data than rank 0. Give `fit` all rows on every rank.", collective.rank());
  });
}

class StopWhen final : public Observer {
 public:
  explicit StopWhen(std::function<bool()> condition) : condition_(std::move(condition)) {}
  bool wants_stop() override { return condition_ && condition_(); }

 private:
  std::function<bool()> condition_;
};

}  // namespace

std::optional<FinishedRun> train_in_folder(const Training& training, const fs::path& run, Collective& collective) {
  Console console(level_of(training.show_progress, collective), training.screen);
  // Only the root touches the folder. The others get its files by broadcast.
  std::unique_ptr<RunFolder> folder;
  collective.on_root("opening the run folder", [&] {
    folder = std::make_unique<RunFolder>(run, [&](const std::string& text) { console.warn(text); });
  });
  Start start = find_start(training, folder.get(), collective);
  if (training.data && collective.size() > 1) require_same_rows(start, collective);
  require_room_after_training(start.model, start.data, true, collective);
  check_evaluation_data(start.data, start.model, collective);

  ProgressDisplay display(console);
  StopWhen stop(training.should_stop);
  Observers observers{&display, &stop};
  std::optional<Recorder> recorder;
  if (folder) observers.push_back(&recorder.emplace(*folder, start, console));
  std::optional<TrainedModel> model =
      fit(std::move(start.model), std::move(start.progress), start.data, collective, observers);
  if (!model) return std::nullopt;
  add_imputer(*model, start.data, collective);
  add_row_marks(*model, start.data, collective);

  const BlasThreads threads = model->threads(collective.cores());
  std::string metrics;
  MemoryLimits(collective).watch(Need::Cause::kEvaluation, {}, 0, [&] {
    metrics = write_results(*model, start.data, folder.get(), console, collective);
  });
  return FinishedRun{std::move(*model), std::move(metrics)};
}

std::optional<TrainedModel> train_in_memory(const Training& training, Collective& collective) {
  Console console(level_of(training.show_progress, collective), training.screen);
  ProgressDisplay display(console);
  StopWhen stop(training.should_stop);
  Start start = fresh_start(training, collective);
  if (collective.size() > 1) require_same_rows(start, collective);
  require_room_after_training(start.model, start.data, false, collective);
  std::optional<TrainedModel> model = fit(std::move(start.model), {}, start.data, collective, {&display, &stop});
  if (!model) return std::nullopt;
  add_imputer(*model, start.data, collective);
  add_row_marks(*model, start.data, collective);
  return model;
}

}  // namespace manywing
