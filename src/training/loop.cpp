#include "training/loop.h"

#include <array>
#include <cmath>

namespace manywing {

Loop::Loop(const Context& context, const Plan& plan, Validator& validator, RunFolder* folder, Console& console,
           std::function<bool()> should_stop)
    : context_(context),
      plan_(&plan),
      validator_(&validator),
      folder_(folder),
      console_(&console),
      should_stop_(std::move(should_stop)) {}

TrainResult Loop::run(Progress start) {
  progress_ = std::move(start);
  Record& record = progress_.record;
  size_t last_epoch = 0;
  while (record.finished_stages.size() < plan_->stages.size()) {
    if (record.epoch < current().epochs && run_stage(*current().make()) == TrainResult::kStopped)
      return TrainResult::kStopped;
    if (current().validation == StagePlan::Validation::kSelection) last_epoch = record.epoch;
    record.finished_stages.push_back(std::exchange(record.epoch, 0));
  }
  for (const auto& [name, values] : progress_.best) context_.model.parameters.at(name) = values;
  context_.model.epoch = record.best_epoch > 0 ? record.best_epoch : last_epoch;
  context_.model.chosen = record.best_epoch > 0 ? plan_->stages.at(record.best_stage).candidate : Figures();
  return TrainResult::kFinished;
}

TrainResult Loop::run_stage(Stage& stage) {
  const StagePlan& plan = current();
  const CheckpointSettings& checkpoint = context_.settings().checkpoint;
  Record& record = progress_.record;
  Stream& stream = context_.data.stream;
  const size_t steps = stage.is_full_batch() ? 1 : stream.steps();
  const Key key = Key(context_.settings().seed).with(plan.name).with(plan.layer);
  const auto epochs_done = [&] {
    return static_cast<double>(record.epoch) + static_cast<double>(record.step) / static_cast<double>(steps);
  };

  record.planned_epochs = plan.epochs;
  restore(stage);
  StageDisplay display(*console_, plan, stream.deal().training_rows(), epochs_done());
  while (record.epoch < plan.epochs) {
    const Stopwatch watch;
    const size_t number = record.epoch * steps + record.step;
    const Batch batch = stream.batch(key.with("order").with(record.epoch), record.step);
    stage.step({batch, {key.with("noise").with(number), batch.rows}, number}, record.losses);
    ++record.step;

    // Any rank may raise a flag, and all act on it at the same step.
    const bool is_due = (context_.collective.is_root() && since_checkpoint_.seconds() >= checkpoint.every_seconds) ||
                        (checkpoint.every_steps > 0 && (number + 1) % checkpoint.every_steps == 0);
    std::array<std::int64_t, 3> flags{should_stop_ && should_stop_(), is_due,
                                      !std::ranges::all_of(record.losses, &ExactSum::is_finite)};
    context_.collective.sum(std::span<std::int64_t>(flags));
    const auto [stop, due, diverged] = flags;
    record.epoch_seconds += watch.seconds();

    if (diverged > 0) collect_losses(stage);
    if (record.step == steps) display.after_epoch(end_epoch(stage));
    if (stop > 0 || due > 0 || record.epoch == plan.epochs) save(stage, number + 1);
    if (stop > 0) {
      console_->say(fmt::format(
          "Stopped in the stage {} after {:.4g} of {} epochs, with a checkpoint. Run the same command to go on.",
          plan.name, epochs_done(), plan.epochs));
      return TrainResult::kStopped;
    }
    if (record.epoch < plan.epochs) display.after_step(epochs_done());
  }
  return TrainResult::kFinished;
}

void Loop::restore(Stage& stage) {
  Record& record = progress_.record;
  const bool is_fresh = record.epoch == 0 && record.step == 0;
  if (is_fresh || !context_.collective.is_root()) record.losses.assign(stage.loss_names().size(), {});
  if (is_fresh) return stage.begin();

  const State state = stage.state();
  const auto load = [&](const std::string& name, size_t first_row, Matrix& target) {
    const Matrix& stored = progress_.state.at(name);
    expect(stored.columns() == target.columns() && stored.rows() >= first_row + target.rows(),
           "the checkpoint's state fits the stage");
    copy(stored.view().slice_rows(first_row, target.rows()), target.view());
  };
  for (const auto& [name, target] : state.replicated) load(name, 0, *target);
  for (const auto& [name, target] : state.per_lane) load(name, context_.data.stream.first_lane(), *target);
  for (const auto& [name, target] : state.numbers) *target = record.numbers.at(name);
  progress_.state.clear();
}

std::vector<ExactSum> Loop::collect_losses(const Stage& stage) {
  Record& record = progress_.record;
  std::vector<ExactSum> totals = record.losses;
  context_.collective.sum(std::span(totals));
  record.losses = context_.collective.is_root() ? totals : std::vector<ExactSum>(totals.size());
  context_.collective.on_root("checking for divergence", [&] {
    if (const auto cause = stage.divergence(totals)) {
      refuse("Training diverged in epoch {} of the stage {}: {}. Then give a new --out.", record.epoch + 1,
             current().name, *cause);
    }
  });
  return totals;
}

EpochResult Loop::end_epoch(Stage& stage) {
  using Validation = StagePlan::Validation;
  Record& record = progress_.record;
  const StagePlan& plan = current();
  const std::vector<ExactSum> totals = collect_losses(stage);
  const Stopwatch watch;
  stage.end_epoch(record.epoch + 1);

  const size_t rows = context_.data.stream.deal().training_rows();
  EpochResult result{
      plan.name, plan.layer, ++record.epoch, rows, std::exchange(record.epoch_seconds, 0) + watch.seconds(),
      {},        {},         plan.candidate};
  const Words names = stage.loss_names();
  for (size_t i = 0; i < names.size(); ++i)
    result.losses.emplace_back(names[i], totals[i].value() / static_cast<double>(rows));
  record.step = 0;
  record.losses.assign(names.size(), {});

  const bool selects = plan.validation == Validation::kSelection;
  const bool is_last = record.epoch == plan.epochs;
  if (plan.validation != Validation::kNone)
    result.validation = validator_->measure(selects && (plan.predicts_midway || is_last));
  if (selects && (!plan.anneals || is_last)) keep_if_best(result.validation);
  context_.collective.on_root("writing the log", [&] {
    const std::string line = log_line(result);
    progress_.log += line;
    append_to_file(folder_->log(), line);
  });
  return result;
}

void Loop::keep_if_best(const Figures& validation) {
  Record& record = progress_.record;
  const std::string& select = plan_->select;
  const auto figure = find_figure(validation, select == "retrieval" ? "mean_precision@100" : select);
  if (!figure || !std::isfinite(*figure)) return;
  const double score = select == "loss" ? -*figure : *figure;
  // Among equals the later epoch has had more training.
  if (record.best_epoch > 0 && score < record.best_score) return;
  record.best_epoch = record.epoch;
  record.best_stage = record.finished_stages.size();
  record.best_score = score;
  if (context_.collective.is_root()) progress_.best = context_.model.parameters;
}

void Loop::save(Stage& stage, size_t steps_done) {
  Record& record = progress_.record;
  if (record.step > 0) collect_losses(stage);
  const State state = stage.state();
  for (const auto& [name, values] : state.per_lane)
    progress_.state[name] = context_.collective.gather_rows(values->view());
  context_.collective.on_root("writing a checkpoint", [&] {
    for (const auto& [name, values] : state.replicated) progress_.state[name] = *values;
    record.numbers.clear();
    for (const auto& [name, value] : state.numbers) record.numbers[name] = *value;
    const auto behind = std::span(plan_->stages).first(record.finished_stages.size());
    folder_->add_checkpoint(
        fmt::format("{}{}", current().name, std::ranges::count(behind, current().name, &StagePlan::name)),
        record.epoch < current().epochs ? std::optional(steps_done) : std::nullopt,
        seal_checkpoint(context_.model, progress_), context_.settings().checkpoint.keep);
  });
  progress_.state.clear();
  since_checkpoint_ = Stopwatch();
}

}  // namespace manywing
