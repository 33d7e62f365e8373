#include "training/loop.h"

#include <numeric>

#include "parallel/row_exchange.h"

namespace manywing {

Step step_of(const Context& context, Key key, size_t epoch, size_t step, bool ends_round) {
  const ParallelSettings& settings = context.settings().parallel;
  const size_t number = epoch * context.data.stream.steps() + step;
  const double warmth = std::min(1.0, static_cast<double>(number + 1) / static_cast<double>(settings.warmup_steps + 1));
  const Batch batch = context.data.batch(key.with("order").with(epoch), step);
  return {batch,
          {key.with("noise").with(number), batch.rows},
          number,
          static_cast<float>(settings.rate_factor * warmth),
          ends_round};
}

Loop::Loop(const Context& context, const Plan& plan, Validator& validator, Observers observers, Progress start)
    : context_(context),
      plan_(&plan),
      validator_(&validator),
      observers_(std::move(observers)),
      record_(std::move(start.record)),
      load_state_(std::move(start.load_state)),
      best_(std::move(start.best)) {}

bool Loop::run(double loading_seconds) {
  if (record_.finished_stages.size() == plan_->stages.size()) return true;
  io_seconds_ = loading_seconds;
  size_t last_epoch = 0;
  while (record_.finished_stages.size() < plan_->stages.size()) {
    if (has_stalled()) record_.epoch = current().epochs;
    if (record_.epoch < current().epochs && !run_stage(*current().make(context_))) return false;
    if (current().validation == StagePlan::Validation::kSelection) last_epoch = record_.epoch;
    record_.finished_stages.push_back(std::exchange(record_.epoch, 0));
  }
  context_.collective.on_root("writing a checkpoint", [&] { tell(&Observer::on_end); });
  TrainedModel& model = context_.model;
  model.epoch = record_.best_epoch > 0 ? record_.best_epoch : last_epoch;
  model.chosen = record_.best_epoch > 0 ? plan_->stages.at(record_.best_stage).candidate : Figures();
  if (record_.best_epoch == 0) return true;
  model.parameters.set_all(best_);
  for (auto& [path, parameter] : model.parameters) context_.collective.broadcast_values(parameter.flat());
  return true;
}

bool Loop::run_stage(Stage& stage) {
  const StagePlan& plan = current();
  const size_t every = context_.settings().checkpoint.every_steps;
  const std::optional<OwnEpoch> own = stage.own_epoch();
  const size_t steps = own ? own->steps : context_.data.stream.steps();

  const auto epochs_done = [&] {
    return static_cast<double>(record_.epoch) + static_cast<double>(record_.step) / static_cast<double>(steps);
  };

  record_.planned_epochs = plan.epochs;
  restore(stage);
  tell(&Observer::on_stage, plan, epochs_done());
  while (record_.epoch < plan.epochs) {
    const size_t round_start = record_.epoch * steps + record_.step;
    const auto [stop, due, diverged] = run_round(stage, steps);
    const size_t steps_done = record_.epoch * steps + record_.step;
    if (diverged) collect_losses(stage);
    if (record_.step == steps) end_epoch(stage);
    const bool is_counted = every > 0 && steps_done / every > round_start / every;
    if (stop || due || is_counted || record_.epoch == plan.epochs) save(stage, steps_done);
    if (stop) {
      context_.collective.together("stopping", [&] {
        if (observers_error_) std::rethrow_exception(observers_error_);
        tell(&Observer::on_stop, plan, epochs_done());
      });
      return false;
    }
    if (record_.epoch < plan.epochs) tell(&Observer::on_step, plan, epochs_done());
  }
  return true;
}

bool Loop::wants_stop() {
  try {
    return std::ranges::any_of(observers_, &Observer::wants_stop);
  } catch (...) {
    observers_error_ = std::current_exception();  // The other ranks are about to wait for this one.
    return true;
  }
}

bool Loop::has_stalled() const {
  const bool selects = current().validation == StagePlan::Validation::kSelection;
  return selects && plan_->patience > 0 && record_.best_epoch > 0 &&
         record_.epoch >= record_.best_epoch + plan_->patience;
}

Loop::Flags Loop::run_round(Stage& stage, size_t steps) {
  const Settings& settings = context_.settings();
  Collective& collective = context_.collective;
  const Key key = Key(settings.seed).with(current().name).with(current().layer);
  // The stage's own threads would all be calling OpenBLAS.
  std::optional<BlasThreads> one;
  if (context_.engine == Engine::kBlas) one.emplace(1, 1);
  const Stopwatch watch;
  collective.take_clock();
  const std::optional<OwnEpoch> own = stage.own_epoch();
  const size_t end = std::min(steps, record_.step + (own ? own->round_steps : settings.parallel.average_every));
  for (; record_.step < end; ++record_.step) {
    const bool ends_round = record_.step + 1 == end;
    stage.step(own ? Step{{}, {key, {}}, record_.epoch * steps + record_.step, 1, ends_round}
                   : step_of(context_, key, record_.epoch, record_.step, ends_round),
               record_.losses);
  }
  if (record_.step == steps) stage.settle(record_.losses);

  // Any rank may raise a flag, and all act on it at the same step.
  const auto flag = [](bool raised) { return raised ? 1.0F : 0.0F; };
  const Collective::Clock clock = collective.take_clock();
  std::array flags{flag(wants_stop()),
                   flag(collective.is_root() && since_checkpoint_.seconds() >= settings.checkpoint.every_seconds),
                   flag(!std::ranges::all_of(record_.losses, &ExactSum::is_finite)),
                   -static_cast<float>(clock.in_messages)};
  collective.maximum(flags);
  // The rank that spent least in messages waited for nobody. What another spent beyond that was waiting.
  const double needed = std::min<double>(clock.in_messages, -flags[3]);
  record_.communication_seconds += needed + collective.take_clock().in_messages;
  record_.waiting_seconds += clock.in_messages - needed + clock.at_meetings;
  record_.epoch_seconds += watch.seconds();
  return {flags[0] > 0, flags[1] > 0, flags[2] > 0};
}

void Loop::restore(Stage& stage) {
  const bool is_fresh = record_.epoch == 0 && record_.step == 0;
  if (is_fresh || !context_.collective.is_root()) record_.losses.assign(stage.loss_names().size(), {});
  const auto load = std::exchange(load_state_, {});
  if (is_fresh) return stage.begin();

  const State state = stage.state();
  for (const auto& [name, target] : state.replicated) load(name, target);
  for (const auto& [name, parts] : state.per_lane) {
    Matrix all(context_.data.stream.assignment().lanes(), parts.front().columns);
    load(name, all.window());
    size_t lane = context_.data.stream.first_lane();
    for (const Window part : parts)
      copy(all.window().slice_rows(std::exchange(lane, lane + part.rows), part.rows), part);
  }
  for (const auto& [name, target] : state.numbers) *target = record_.numbers.at(name);
}

std::vector<ExactSum> Loop::collect_losses(Stage& stage) {
  stage.settle(record_.losses);
  std::vector<ExactSum> totals = record_.losses;
  context_.collective.sum(std::span(totals));
  record_.losses = context_.collective.is_root() ? totals : std::vector<ExactSum>(totals.size());
  context_.collective.on_root("checking for divergence", [&] {
    if (const auto cause = stage.divergence(totals)) {
      refuse("Training diverged in epoch {} of the stage {}: {}. Then give a new --out.", record_.epoch + 1,
             current().name, *cause);
    }
  });
  return totals;
}

void Loop::end_epoch(Stage& stage) {
  using Validation = StagePlan::Validation;
  const StagePlan& plan = current();
  const std::vector<ExactSum> totals = collect_losses(stage);
  const Stopwatch watch;
  stage.end_epoch(record_.epoch + 1);

  EpochResult result;
  result.epoch = ++record_.epoch;
  result.rows = stage.own_epoch().value_or(context_.full_batch()).rows;
  result.seconds = std::exchange(record_.epoch_seconds, 0) + watch.seconds();
  const Words names = stage.loss_names();
  for (size_t i = 0; i < names.size(); ++i) {
    result.losses.emplace_back(names[i], totals[i].value() / static_cast<double>(result.rows));
    result.loss += result.losses.back().second;
  }
  record_.step = 0;
  record_.losses.assign(names.size(), {});

  const bool selects = plan.validation == Validation::kSelection;
  const bool is_last = record_.epoch == plan.epochs;
  const Stopwatch validating;
  if (const std::optional<Figures> own = stage.validation()) {
    result.validation = *own;
  } else if (plan.validation != Validation::kNone) {
    result.validation = validator_->measure(selects && (plan.predicts_midway || is_last));
  }
  if (selects && (plan.candidate.empty() || is_last)) keep_if_best(stage, result.validation);
  result.ends_early = !is_last && has_stalled();
  if (result.ends_early) record_.epoch = plan.epochs;
  const double communication = std::exchange(record_.communication_seconds, 0);
  const double waiting = std::exchange(record_.waiting_seconds, 0);
  result.time = {{"compute", result.seconds - communication - waiting},
                 {"communication", communication},
                 {"waiting", waiting},
                 {"validation", validating.seconds()},
                 {"io", io_seconds_}};

  const Stopwatch writing;
  context_.collective.on_root("writing the log", [&] { tell(&Observer::on_epoch, plan, result); });
  io_seconds_ = writing.seconds();
}

void Loop::keep_if_best(Stage& stage, const Figures& validation) {
  const Selector select = plan_->select;
  auto figure = find_figure(validation, select == Selector::kRetrieval ? "mean_precision@100" : name_of(select));
  if (const auto own = find_figure(validation, Validator::kPredictionLoss); own && select == Selector::kLoss)
    figure = own;
  if (!figure || !std::isfinite(*figure)) return;
  const double score = select == Selector::kLoss ? -*figure : *figure;
  // Among equals the later epoch has had more training.
  if (record_.best_epoch > 0 && score < record_.best_score) return;
  record_.best_epoch = record_.epoch;
  record_.best_stage = record_.finished_stages.size();
  record_.best_score = score;
  ends_at_best_ = stage.keep_as_best() || (record_.epoch == current().epochs && &current() == &plan_->stages.back());
  if (ends_at_best_) best_ = Parameters();
  if (!ends_at_best_ && context_.collective.is_root()) best_.set_all(context_.model.parameters);
}

void Loop::save(Stage& stage, size_t steps_done) {
  const Stopwatch watch;
  if (record_.step > 0) collect_losses(stage);
  stage.publish();
  const State state = stage.state();
  std::map<std::string, ConstWindow> arrays(state.replicated.begin(), state.replicated.end());
  std::vector<std::uint32_t> lanes(context_.data.stream.lanes());
  std::iota(lanes.begin(), lanes.end(), context_.data.stream.first_lane());
  std::deque<RowStore> of_all_lanes;
  for (const auto& [name, parts] : state.per_lane) {
    Matrix own(0, parts.front().columns);
    for (const Window part : parts) own.append_rows(part);
    arrays[name] = of_all_lanes.emplace_back(gather_rows(own.window(), lanes, context_.collective)).window().dense();
  }
  for (const auto& [name, value] : state.numbers) record_.numbers[name] = *value;

  const auto behind = std::span(plan_->stages).first(record_.finished_stages.size());
  const std::string name =
      fmt::format("{}{}", current().name, std::ranges::count(behind, current().name, &StagePlan::name));
  const auto steps = record_.epoch < current().epochs ? std::optional(steps_done) : std::nullopt;
  context_.collective.on_root("writing a checkpoint", [&] {
    const Parameters& best = ends_at_best_ ? context_.model.parameters : best_;
    tell(&Observer::on_snapshot, Snapshot{context_.model, record_, arrays, best, name, steps});
  });
  since_checkpoint_ = Stopwatch();
  io_seconds_ += watch.seconds();
}

}  // namespace manywing
