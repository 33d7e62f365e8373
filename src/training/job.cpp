#include "training/job.h"

#include "config/read.h"
#include "config/write.h"
#include "core/text.h"
#include "inference/model_file.h"
#include "inference/predictor.h"
#include "kernels/processor.h"
#include "parallel/mpi_collective.h"
#include "report/report.h"
#include "training/inheritance.h"
#include "training/loop.h"
#include "training/memory.h"
#include "training/resume.h"

namespace manywing {
namespace {

Console::Level level_of(const TrainOptions& options, const Collective& collective) {
  if (!collective.is_root()) return Console::Level::kSilent;
  return options.show_progress ? Console::Level::kProgress : Console::Level::kWarnings;
}

/// One call of `train` on one rank. Only the root touches the run folder; the others get its files by broadcast.
class Job {
 public:
  Job(const TrainOptions& options, Collective& collective)
      : options_(options), collective_(collective), console_(level_of(options, collective)) {}

  TrainResult run(const Config& config) {
    prepare_model(settle_settings(config));
    // Validation retrieval uses OpenBLAS in any case, and its last bits vary with the number of threads.
    const BlasThreads threads(model_.settings.reproducible ? 1 : model_.settings.threads, collective_.cores());
    if (const auto warning = slow_kernel_warning(blas_kernel(), processor_has_avx2())) console_.warn(*warning);
    if (train() == TrainResult::kStopped) return TrainResult::kStopped;
    collective_.on_root("evaluating", [&] { write_results(); });
    return TrainResult::kFinished;
  }

 private:
  void share(std::optional<SealedFile>& file) {
    SealedFile shared = std::move(file).value_or(SealedFile());
    collective_.broadcast(shared.name, 0);
    collective_.broadcast(shared.bytes, 0);
    file = shared.bytes.empty() ? std::nullopt : std::optional(std::move(shared));
  }

  /// Reads the config over whatever the folder or `init_from` holds, and gives all ranks that model as `origin_`.
  Settings settle_settings(const Config& config) {
    Bytes toml;
    std::optional<SealedFile> file;
    collective_.on_root("reading the config and the run folder", [&] {
      folder_.emplace(options_.run, [&](const std::string& text) { console_.warn(text); });
      file = folder_->find_checkpoint([](const SealedFile& /*any*/) { return true; });
      start_ = file ? Start::kCheckpoint : (file = folder_->find_model()) ? Start::kFinishedModel : Start::kFresh;
      const auto stored_config = [&] { return file ? to_toml(read_model(file->open()).settings) : ""; };
      Settings settings = read_settings(config, {.resumed = stored_config(), .inherited = ""});
      if (!file && !settings.init_from.empty()) {
        const fs::path source = model_path(settings.init_from);
        file = SealedFile{source, read_sealed(source)};
        settings = read_settings(config, {.resumed = "", .inherited = stored_config()});
      }
      if (start_ == Start::kFresh) folder_->require_no_foreign_files(config.path);
      if (!settings.init_from.empty()) settings.init_from = model_path(settings.init_from);
      toml = to_toml(settings);
    });
    collective_.broadcast(std::span(&start_, 1));
    collective_.broadcast(toml, 0);
    share(file);
    if (file) origin_ = read_model(file->open());
    return read_settings({toml, {}, {}});
  }

  void prepare_model(Settings settings) {
    const double available = memory_for_rank(collective_.ranks_on_host());
    collective_.together("opening the data file", [&] {
      partition_.emplace(settings, collective_.size());
      if (!settings.data.test_fraction) settings.data.test_fraction = partition_->test_fraction;
      complete_settings(settings, partition_->deal.steps_per_epoch());
      if (start_ != Start::kFresh) {
        require_same_settings(origin_->settings, settings, start_ == Start::kCheckpoint, options_.run);
        model_ = *origin_;
        model_.settings = settings;
        model_.fingerprints.clear();
        if (start_ == Start::kFinishedModel) return;
      }
      TrainedModel surveyed = TrainedModel::plan(settings);
      for (Encoding& view : surveyed.views) survey(view, {partition_->whole});
      for (Encoding& task : surveyed.tasks) survey(task, {partition_->whole});
      if (start_ == Start::kFresh) {
        model_ = std::move(surveyed);
        if (origin_) inherit_encodings(*origin_, model_);
      }
      require_memory(model_, *partition_, collective_.size(), available);
      // A resumed run may have no checkpoint that lies on its new plan, so it needs the starting values too.
      model_.reset_parameters();
      if (start_ == Start::kFresh && origin_) inherit_parameters(*origin_, model_);
    });
  }

  TrainResult train() {
    const FlushSubnormals flush;
    // On a small batch, waking OpenBLAS's threads costs more than they save.
    constexpr size_t kRowsForThreads = 256;
    const bool is_small = model_.settings.threads == 0 && partition_->deal.first_lane(1) < kRowsForThreads;
    const BlasThreads threads(is_small ? 1 : blas_threads(), 1);
    const Stopwatch loading;
    TrainingData data(*partition_, model_, collective_);
    check_evaluation_data(*partition_, model_, collective_);
    const Context context{model_, data, collective_};
    const Plan plan = trainer_of(model_.settings).plan(context);
    Validator validator(context, *partition_);
    if (plan.select == "retrieval")
      model_.fingerprints[model_.settings.evaluate.relevance + " (evaluate.relevance)"] = validator.fingerprint();
    collective_.together("checking the run", [&] {
      check_selection(plan, validator);
      if (start_ != Start::kFresh) require_same_data(origin_->fingerprints, model_, options_.run);
    });
    origin_.reset();
    introduce(validator.rows());
    if (start_ == Start::kFinishedModel) return TrainResult::kFinished;

    Progress start = resume(plan);
    collective_.on_root("preparing the run folder", [&] {
      folder_->prepare(to_toml(model_.settings));
      replace_if_changed(folder_->log(), start.log);
    });
    Loop loop(context, plan, validator, folder_ ? &*folder_ : nullptr, console_, options_.should_stop);
    if (loop.run(std::move(start), loading.seconds()) == TrainResult::kStopped) return TrainResult::kStopped;
    const auto sample = slice_all(data.training.views, 0, std::min(kEncodingBlock, data.stream.shard_rows().size()));
    if (collective_.is_root() && embeddings_coincide(model_.encoder()->encode(sample))) {
      console_.warn(
          "The embeddings of different rows coincide: the hidden units are saturated, or the views are constant. "
          "Standardise real views, or lower the learning rates.");
    }
    return TrainResult::kFinished;
  }

  void check_selection(const Plan& plan, const Validator& validator) const {
    if (plan.select == "accuracy" && (validator.rows() == 0 || model_.tasks.empty())) {
      refuse("{} = \"accuracy\" needs validation rows and a multiclass task to choose among several settings.",
             plan.select_key);
    }
    if (plan.select != "retrieval" || validator.has_relevance()) return;
    refuse(
        "{} = \"retrieval\" needs at least two validation rows, and their labels in the array that evaluate.relevance "
        "names.",
        plan.select_key);
  }

  void introduce(size_t validation_rows) {
    size_t parameters = 0;
    for (const auto& [name, values] : model_.parameters) parameters += values.size();
    console_.say(fmt::format(
        "{} with {}, {} and {}; {} training and {} validation rows{}; {} of {}", model_.settings.model,
        counted(model_.views.size(), "view"), counted(model_.tasks.size(), "task"), counted(parameters, "parameter"),
        partition_->deal.training_rows(), validation_rows, partition_->file.is_synthetic() ? " (synthetic)" : "",
        counted(collective_.size(), "rank"), counted(blas_threads(), "thread")));
    if (!model_.inherited.empty())
      console_.say(fmt::format("From {}: {}", model_.settings.init_from, join(model_.inherited)));
  }

  /// Loads the newest checkpoint that an unbroken run with today's settings would have written.
  Progress resume(const Plan& plan) {
    std::optional<SealedFile> file;
    collective_.on_root("reading the checkpoints", [&] {
      file = folder_->find_checkpoint([&](const SealedFile& one) { return lies_on(read_record(one.open()), plan); });
    });
    share(file);
    if (!file) return {};
    const Node root = file->open();
    for (auto& [name, values] : read_model(root).parameters) model_.parameters.at(name) = std::move(values);
    Progress progress = read_progress(root);
    const StagePlan& stage = plan.stages[progress.record.finished_stages.size()];
    const bool is_done =
        progress.record.epoch == stage.epochs && std::all_of(&stage + 1, std::to_address(plan.stages.end()),
                                                             [](const StagePlan& later) { return later.epochs == 0; });
    console_.say(is_done ? "This run has finished its training."
                         : fmt::format("Resuming from {}: stage {}, {} done", file->name, stage.name,
                                       counted(progress.record.epoch, "epoch")));
    return progress;
  }

  /// A finished run keeps its model, but is measured again: its test rows may have changed.
  void write_results() {
    const std::optional<Split> held_out = partition_->validation();
    const std::optional<SealedFile> file = folder_->find_model();
    const std::optional<TrainedModel> earlier = file ? std::optional(read_model(file->open())) : std::nullopt;
    if (earlier && differences(earlier->settings, model_.settings).empty()) {
      model_ = *earlier;
    } else {
      fit_thresholds(model_, partition_->training(), held_out);
      fs::remove(folder_->metrics());  // It must never stand beside another model.
      save_model(model_, folder_->model());
      console_.say(fmt::format("Wrote {}{}", folder_->model().string(),
                               model_.epoch > 0 ? fmt::format(", from epoch {}", model_.epoch) : ""));
    }
    for (const auto& [setting, value] : model_.chosen)
      console_.say(fmt::format("The validation rows chose {} = {}", setting, value));

    std::optional<Evaluation> test;
    std::optional<Evaluation> validation;
    if (held_out) validation = evaluate_rows(model_, *held_out);
    if (const std::optional<Split> rows = partition_->test()) {
      const Split training = partition_->file.has("test") ? partition_->whole : partition_->training();
      test = evaluate_subject(model_, {"test", *rows, training, partition_->file.is_synthetic()});
    }
    replace_if_changed(folder_->metrics(), metrics_json(test, validation, model_.epoch, model_.chosen));
    const fs::path report = options_.run / "report.html";
    if (!is_free_for_report(report))
      return console_.warn(report.string() + " is not a manywing report, so it is left as it is.");
    write_report(options_.run, partition_->whole.file());
    console_.say("Wrote " + report.string());
  }

  enum class Start { kFresh, kCheckpoint, kFinishedModel };

  const TrainOptions& options_;
  Collective& collective_;
  Console console_;
  std::optional<RunFolder> folder_;
  Start start_ = Start::kFresh;
  /// The run so far, or else the model of `init_from`.
  std::optional<TrainedModel> origin_;
  std::optional<Partition> partition_;
  TrainedModel model_;
};

}  // namespace

TrainResult train(const Config& config, const TrainOptions& options, Collective& collective) {
  return Job(options, collective).run(config);
}

TrainResult train(const Config& config, const TrainOptions& options, MPI_Comm ranks) {
  MpiCollective collective(ranks);
  return train(config, options, collective);
}

}  // namespace manywing
