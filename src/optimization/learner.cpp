#include "optimization/learner.h"

#include "optimization/outbox.h"
#include "parallel/lone_team.h"

namespace manywing {
namespace {

std::vector<Trainable> sparse_last(std::vector<Trainable> arrays) {
  std::ranges::stable_sort(arrays, {}, &Trainable::is_updated_sparsely);
  return arrays;
}

std::vector<Trainable> without_sparse(std::vector<Trainable> arrays) {
  std::erase_if(arrays, std::mem_fn(&Trainable::is_updated_sparsely));
  return arrays;
}

std::vector<std::span<float>> followed_by(std::vector<std::span<float>> runs, std::span<float> last) {
  runs.push_back(last);
  return runs;
}

}  // namespace

Learner::Learner(std::vector<Trainable> arrays, Optimizer optimizer, Cooperation cooperation, Collective& collective,
                 size_t spare_runs)
    : layout_(sparse_last(std::move(arrays))),
      summed_(cooperation.on_gpu.gpu ? layout_.arrays() : without_sparse(layout_.arrays())),
      optimizer_(optimizer),
      cooperation_(std::move(cooperation)),
      collective_(&collective),
      team_(form_team(spare_runs)),
      store_(layout_, optimizer.state_names().size(), team_),
      free_memory_(team_->memory().subspan(store_.runs().size() * layout_.size())),
      gradient_(summed_, take_memory(summed_.size())),
      spare_(take_memory(spare_runs * layout_.size())),
      last_steps_(take_memory(Layout::padded(layout_.sparse_row_count()))),
      averager_(*team_, followed_by(store_.runs(), last_steps_), outer_momentum(),
                take_memory(Averager::runs_for(outer_momentum()) * layout_.size())),
      crew_(sends_factors() ? 1 : cooperation_.threads),
      starts_(summed_.cut(team_->size() * crew_.size())) {
  Collective* const all_teams = cooperation_.apart ? nullptr : &collective;
  if (cooperation_.on_gpu.gpu) {
    Tape& tape = tape_.emplace(cooperation_.on_gpu);
    for (const std::span<float> run : followed_by(store_.runs(), last_steps_)) tape.keep(run);
    gpu_reducer_.emplace(gradient_, tape, has_several_copies() ? all_teams : nullptr);
    return;
  }
  reducer_ = make_reducer();
  if (last_steps_.empty()) return;
  sparse_.emplace(SparseUpdater::Setup{layout_, *team_, all_teams, crew_, store_.runs(), last_steps_, thread_rows()});
}

std::span<float> Learner::take_memory(size_t floats) {
  return std::exchange(free_memory_, free_memory_.subspan(floats)).first(floats);
}

std::shared_ptr<HostTeam> Learner::form_team(size_t spare_runs) const {
  const size_t runs = 1 + optimizer_.state_names().size() + spare_runs + Averager::runs_for(outer_momentum());
  const size_t floats = runs * layout_.size() + summed_.size() + Layout::padded(layout_.sparse_row_count());
  const auto outboxes_in_team_of = [&](size_t ranks) {
    if (cooperation_.on_gpu.gpu) return size_t{0};
    const bool is_divided = cooperation_.divided_among == ranks * cooperation_.threads;
    return cooperation_.threads * GradientOutbox::words(summed_, thread_rows(), cooperation_.in_order,
                                                        is_divided ? cooperation_.divided_among : 0);
  };
  // Only what will be touched counts. The gradient of a single copy is summed in the cache, unless it has spare runs to
  // go to, and no stage fills more than half of an outbox.
  const bool shares =
      cooperation_.share_memory && (!cooperation_.in_order || collective_->team_size() == collective_->size());
  const size_t sharing = shares ? collective_->team_size() : 1;
  const size_t outboxes = outboxes_in_team_of(sharing);
  const size_t untouched = sharing == collective_->size() && spare_runs == 0 ? summed_.size() : 0;
  MemoryCounter::tell(static_cast<double>(sizeof(float) * (floats - untouched)) / static_cast<double>(sharing),
                      MemoryCounter::Use::kWeights);
  MemoryCounter::tell(static_cast<double>(sizeof(float) * outboxes) / 2);
  if (cooperation_.share_memory) {
    if (std::shared_ptr<HostTeam> team = collective_->form_team(floats, outboxes, cooperation_.in_order)) return team;
  }
  return std::make_shared<LoneTeam>(floats + outboxes_in_team_of(1), *collective_);
}

std::unique_ptr<Reducer> Learner::make_reducer() {
  if (sends_factors()) return make_ordered_reducer(gradient_, *collective_, cooperation_.most_rows);
  // Which rows form a pair of bfloat16 depends on how the batch is shared.
  const Engine engine = cooperation_.in_order ? Engine::kTiles : cooperation_.engine;
  return make_team_reducer({*team_, crew_, gradient_, store_.runs(), free_memory_, starts_, thread_rows(), engine,
                            has_several_copies() && !is_apart(), cooperation_.in_order, cooperation_.wire,
                            is_divided()});
}

bool Learner::takes_many_parts(const Parameter& parameter) const {
  return !cooperation_.in_order && !tape_ &&
         GradientOutbox::is_narrow(layout_.arrays()[layout_.index_of(parameter)], thread_rows());
}

Range Learner::slice_of(size_t first_thread, size_t threads) const {
  const size_t member = team_->rank() * crew_.size() + first_thread;
  return {starts_[member], starts_[member + threads]};
}

std::map<std::string, Window> Learner::state() const {
  std::map<std::string, Window> state;
  const auto add_run = [&](const std::string& name, std::span<float> run) {
    for (size_t array = 0; array < layout_.arrays().size(); ++array)
      state[name + "/" + layout_.parameter(array).path()] = layout_.window(run, array);
  };
  const Words names = optimizer_.state_names();
  for (size_t i = 0; i < names.size(); ++i) add_run(names[i], store_.runs()[1 + i]);
  if (outer_momentum() > 0) add_run("outer_velocity", averager_.velocity());
  for (size_t array = 0; array < layout_.arrays().size(); ++array) {
    if (layout_.arrays()[array].is_updated_sparsely)
      state["last_step/" + layout_.parameter(array).path()] = as_row(layout_.sparse_rows(array).of(last_steps_));
  }
  return state;
}

void Learner::collect(const std::function<void(size_t, GradientSum&)>& add) {
  if (!sparse_) return reducer_->collect(add);
  const auto divide = [&](size_t thread, GradientSum& others) { add(thread, sparse_->open(thread, others)); };
  reducer_->collect(std::cref(divide));
}

Window Learner::part_of(size_t run, size_t array) const {
  return run < store_.runs().size() ? layout_.window(store_.runs()[run], array) : Window();
}

UpdateRates Learner::rates_for(size_t array, const Update& update, size_t rows) const {
  const Trainable& trainable = layout_.arrays()[array];
  return {trainable.learning_rate * update.rate_factor * update.annealing, 1 / static_cast<float>(rows),
          trainable.weight_decay};
}

void Learner::apply(const Update& update, size_t row_count, bool in_blocks) {
  if (is_apart()) averager_.count(row_count);
  const AdamCorrections corrections(static_cast<double>(update.number + 1));
  const auto move = [&](size_t array, size_t first_row, ConstWindow slope, std::optional<size_t> steps = {}) {
    if (row_count == 0) return;
    const auto rows_in = [&](size_t run) { return part_of(run, array).slice_rows(first_row, slope.rows).flat(); };
    UpdateRates rates = rates_for(array, update, row_count);
    rates.steps = steps;
    optimizer_.update(rows_in(0), slope.flat(), {rows_in(1), rows_in(2)}, rates, corrections);
  };
  if (in_blocks) {
    reducer_->visit_in_blocks(std::cref(move));
  } else {
    crew_.run([&](size_t thread) { gradient_.visit_slice(slice_of(thread, 1), std::cref(move)); });
  }
  if (sparse_) sparse_->visit_rows(update.number + 1, std::cref(move));
  team_->meet(0);
  if (update.ends_round && is_apart()) averager_.average();
}

void Learner::step_on_gpu(const Update& update, const std::function<void(size_t, GradientSum&)>& add) {
  const size_t row_count = rows_of(update);
  const AdamCorrections corrections(static_cast<double>(update.number + 1));
  if (is_apart()) averager_.count(row_count);
  tape_->run([&] {
    gpu_reducer_->sum(add);
    for (size_t array = 0; array < layout_.arrays().size() && row_count > 0; ++array) {
      const rules::TouchedRows touched{gpu_reducer_->touched_rows(array),
                                       as_column(layout_.sparse_rows(array).of(last_steps_)), update.number + 1};
      // A bias's gradient is summed by columns, and so its update can follow in the same kernel.
      const auto shaped = [&](Window part) { return layout_.arrays()[array].is_bias ? as_column(part.flat()) : part; };
      const Window values = shaped(part_of(0, array));
      tape_->add(values.rows, rules::UpdateRows{values, shaped(gradient_.of(array)), shaped(part_of(1, array)),
                                                shaped(part_of(2, array)), rates_for(array, update, row_count),
                                                optimizer_.momentum(), corrections, touched});
    }
  });
  if (!update.ends_round || !is_apart()) return;
  tape_->settle();
  averager_.average();
}

}  // namespace manywing
