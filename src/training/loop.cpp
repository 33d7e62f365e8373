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

TrainResult Loop::run(Progress start, double loading_seconds) {
  io_seconds_ = loading_seconds;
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
  const size_t every = context_.settings().checkpoint.every_steps;
  Record& record = progress_.record;
  Stream& stream = context_.data.stream;
  const size_t steps = stage.is_full_batch() ? 1 : stream.steps();

  const auto epochs_done = [&] {
    return static_cast<double>(record.epoch) + static_cast<double>(record.step) / static_cast<double>(steps);
  };

  record.planned_epochs = plan.epochs;
  restore(stage);
  StageDisplay display(*console_, plan, stream.deal().training_rows(), epochs_done());
  while (record.epoch < plan.epochs) {
    const size_t round_start = record.epoch * steps + record.step;
    const auto [stop, due, diverged] = run_round(stage, steps);
    const size_t steps_done = record.epoch * steps + record.step;
    if (diverged) collect_losses(stage);
    if (record.step == steps) display.after_epoch(end_epoch(stage));
    const bool is_counted = every > 0 && steps_done / every > round_start / every;
    if (stop || due || is_counted || record.epoch == plan.epochs) save(stage, steps_done);
    if (stop) {
      console_->say(fmt::format(
          "Stopped in the stage {} after {:.4g} of {} epochs, with a checkpoint. Run the same command to go on.",
          plan.name, epochs_done(), plan.epochs));
      return TrainResult::kStopped;
    }
    if (record.epoch < plan.epochs) display.after_step(epochs_done());
  }
  return TrainResult::kFinished;
}

float Loop::rate_factor(size_t step) const {
  constexpr double kUsualBatch = 100;
  const ParallelSettings& settings = context_.settings().parallel;
  const double growth = static_cast<double>(context_.data.stream.deal().lanes()) / kUsualBatch;
  const double scaling = settings.rate_scaling == "linear" ? growth
                         : settings.rate_scaling == "sqrt" ? std::sqrt(growth)
                                                           : 1;
  return static_cast<float>(
      scaling * std::min(1.0, static_cast<double>(step + 1) / static_cast<double>(settings.warmup_steps + 1)));
}

Loop::Flags Loop::run_round(Stage& stage, size_t steps) {
  const Settings& settings = context_.settings();
  Collective& collective = context_.collective;
  Record& record = progress_.record;
  const Key key = Key(settings.seed).with(current().name).with(current().layer);
  const Stopwatch watch;
  collective.take_clock();
  for (const size_t end = std::min(steps, record.step + settings.parallel.average_every); record.step < end;
       ++record.step) {
    const size_t number = record.epoch * steps + record.step;
    const Batch batch = context_.data.stream.batch(key.with("order").with(record.epoch), record.step);
    stage.step(
        {batch, {key.with("noise").with(number), batch.rows}, number, rate_factor(number), record.step + 1 == end},
        record.losses);
  }

  // Any rank may raise a flag, and all act on it at the same step.
  const auto flag = [](bool raised) { return raised ? 1.0F : 0.0F; };
  const Collective::Clock clock = collective.take_clock();
  std::array flags{flag(should_stop_ && should_stop_()),
                   flag(collective.is_root() && since_checkpoint_.seconds() >= settings.checkpoint.every_seconds),
                   flag(!std::ranges::all_of(record.losses, &ExactSum::is_finite)),
                   -static_cast<float>(clock.in_messages)};
  collective.maximum(flags);
  // The rank that spent least in messages waited for nobody. What another spent beyond that was waiting.
  const double needed = std::min<double>(clock.in_messages, -flags[3]);
  record.communication_seconds += needed + collective.take_clock().in_messages;
  record.waiting_seconds += clock.in_messages - needed + clock.at_meetings;
  record.epoch_seconds += watch.seconds();
  return {flags[0] > 0, flags[1] > 0, flags[2] > 0};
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
      {},        {},         plan.candidate, {}};
  const Words names = stage.loss_names();
  for (size_t i = 0; i < names.size(); ++i)
    result.losses.emplace_back(names[i], totals[i].value() / static_cast<double>(rows));
  record.step = 0;
  record.losses.assign(names.size(), {});

  const bool selects = plan.validation == Validation::kSelection;
  const bool is_last = record.epoch == plan.epochs;
  const Stopwatch validating;
  if (plan.validation != Validation::kNone)
    result.validation = validator_->measure(selects && (plan.predicts_midway || is_last));
  if (selects && (!plan.anneals || is_last)) keep_if_best(result.validation);
  const double communication = std::exchange(record.communication_seconds, 0);
  const double waiting = std::exchange(record.waiting_seconds, 0);
  result.time = {{"compute", result.seconds - communication - waiting},
                 {"communication", communication},
                 {"waiting", waiting},
                 {"validation", validating.seconds()},
                 {"io", io_seconds_}};

  const Stopwatch writing;
  context_.collective.on_root("writing the log", [&] {
    const std::string line = log_line(result);
    progress_.log += line;
    append_to_file(folder_->log(), line);
  });
  io_seconds_ = writing.seconds();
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
  const Stopwatch watch;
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
  io_seconds_ += watch.seconds();
}

}  // namespace manywing
