#include "optimization/learner.h"

#include "kernels/vectors.h"
#include "optimization/factors.h"

namespace manywing {
namespace {

/// A rank that has a copy of the weights to itself.
class TeamOfOne final : public Team {
 public:
  TeamOfOne(size_t floats, Collective& collective) : memory_(floats), collective_(collective) {}

  size_t rank() const override { return 0; }
  size_t size() const override { return 1; }
  std::span<float> memory() override { return memory_; }
  size_t meet(size_t count) override { return count; }
  void sum_over_teams(std::span<float> values) override { collective_.sum(values); }

 private:
  Floats memory_;
  Collective& collective_;
};

}  // namespace

Learner::Learner(std::vector<Trainable> arrays, Optimizer optimizer, Cooperation cooperation, Collective& collective)
    : layout_(std::move(arrays)),
      optimizer_(optimizer),
      cooperation_(cooperation),
      collective_(&collective),
      team_(form_team()),
      own_slice_(layout_.slice_of(*team_)),
      store_(layout_, optimizer.state_names().size(), team_),
      gradient_(layout_),
      reducer_(make_reducer()) {}

std::shared_ptr<Team> Learner::form_team() const {
  const size_t floats = (1 + optimizer_.state_names().size()) * layout_.size();
  if (cooperation_.share_memory) {
    const size_t outbox = Factors::words_for_batch(layout_, cooperation_.most_rows);
    if (std::shared_ptr<Team> team = collective_->form_team(floats, outbox, cooperation_.in_order)) return team;
  }
  return std::make_shared<TeamOfOne>(floats, *collective_);
}

std::unique_ptr<Reducer> Learner::make_reducer() {
  if (team_->size() > 1) {
    const std::span outboxes = team_->memory().subspan(store_.runs().size() * layout_.size());
    return make_team_reducer(gradient_, *team_, outboxes, has_several_copies() && !is_apart(), cooperation_.in_order);
  }
  if (cooperation_.in_order) return make_ordered_reducer(gradient_, *collective_, cooperation_.most_rows);
  return make_allreducer(gradient_, *collective_, is_apart());
}

std::map<std::string, Window> Learner::state() const {
  std::map<std::string, Window> state;
  const Words names = optimizer_.state_names();
  for (size_t i = 0; i < names.size(); ++i) {
    for (size_t array = 0; array < layout_.arrays().size(); ++array) {
      state[names[i] + "/" + layout_.parameter(array).path()] = layout_.window(store_.runs()[1 + i], array);
    }
  }
  return state;
}

void Learner::apply(const Update& update, bool is_summed) {
  const auto rows = static_cast<float>(rows_of(update));
  const auto move = [&](size_t array, size_t first_row, ConstWindow slope) {
    if (rows == 0) return;
    const auto part_of = [&](size_t run) {
      if (run >= store_.runs().size()) return std::span<float>();
      return layout_.window(store_.runs()[run], array).slice_rows(first_row, slope.rows).flat();
    };
    const Trainable& trainable = layout_.arrays()[array];
    const UpdateRates rates{trainable.learning_rate * update.rate_factor * update.annealing, 1 / rows,
                            trainable.weight_decay};
    optimizer_.update(part_of(0), slope.flat(), {part_of(1), part_of(2)}, rates, update.number);
  };
  is_summed ? visit_slice(gradient_, own_slice_, std::cref(move)) : reducer_->finish(std::cref(move));
  rows_since_average_ += rows;
  if (update.ends_round && is_apart()) average();
  team_->meet(0);
}

void Learner::average() {
  const float own_rows = std::exchange(rows_since_average_, 0);
  float all_rows = own_rows;
  team_->sum_over_teams({&all_rows, 1});
  // The state too, so that a checkpoint holds nothing that belongs to a rank.
  for (const std::span<float> run : store_.runs()) {
    const std::span<float> own = own_slice_.of(run);
    affine(own, own_rows / all_rows, 0, own);
    team_->sum_over_teams(own);
  }
}

}  // namespace manywing
