#pragma once

#include "optimization/optimizer.h"
#include "optimization/reducer.h"

namespace manywing {

/// How the ranks work together on a stage.
struct Cooperation {
  size_t most_rows = 0;       ///< that any rank has of a batch
  bool in_order = false;      ///< the same bits on any number of ranks
  bool share_memory = false;  ///< the ranks of a host keep one copy of the weights, and none sees the whole gradient
  bool apart = false;         ///< each copy learns from its own rows, and the copies are averaged after each round
};

/// What a step needs to know besides its gradient.
struct Update {
  size_t number;    ///< from 0, over the stage's epochs
  size_t own_rows;  ///< of the batch
  size_t all_rows;
  float rate_factor = 1;   ///< on every learning rate
  float annealing = 1;     ///< likewise
  bool ends_round = true;  ///< whether all ranks must have the same weights and state afterwards
};

/// Trains some arrays on all ranks: it joins a store, a reducer and an optimiser, and calls them in the one right
/// order. No step allocates.
class Learner {
 public:
  Learner(std::vector<Trainable> arrays, Optimizer optimizer, Cooperation cooperation, Collective& collective);

  const Layout& layout() const { return layout_; }
  std::span<float> weights() const { return store_.weights(); }
  /// The optimiser's, by names such as "velocity/joint/0/bias".
  std::map<std::string, Window> state() const;
  /// Whether there are several copies that learn apart.
  bool is_apart() const { return cooperation_.apart && has_several_copies(); }

  /// `add(GradientSum&)` gives the factors of this rank's rows. The weights move against the mean over the rows.
  template <class Add>
  void step(const Update& update, const Add& add) {
    add(static_cast<GradientSum&>(*reducer_));
    reducer_->end_batch();
    apply(update, false);
  }

  /// The same, but `adjust(Gradient&, rows)` may change the summed gradient first. Not with shared memory.
  template <class Add, class Adjust>
  void step(const Update& update, const Add& add, const Adjust& adjust) {
    adjust(sum(1, [&](size_t /*batch*/, GradientSum& gradient) { add(gradient); }), rows_of(update));
    apply(update, true);
  }

  /// Only sums the gradient, with `add(batch, GradientSum&)` for each of `batches`. Not with shared memory.
  template <class Add>
  Gradient& sum(size_t batches, const Add& add) {
    expect(team_->size() == 1, "the whole gradient is on this rank");
    for (size_t batch = 0; batch < batches; ++batch) {
      add(batch, static_cast<GradientSum&>(*reducer_));
      reducer_->end_batch();
    }
    reducer_->finish([](size_t /*array*/, size_t /*first_row*/, ConstWindow /*slope*/) {});
    return gradient_;
  }

 private:
  bool has_several_copies() const { return team_->size() < collective_->size(); }
  /// How many rows the gradient covers.
  size_t rows_of(const Update& update) { return is_apart() ? team_->meet(update.own_rows) : update.all_rows; }
  std::shared_ptr<Team> form_team() const;
  std::unique_ptr<Reducer> make_reducer();
  void apply(const Update& update, bool is_summed);
  /// Gives every copy the mean of all, each weighted by the rows that it has seen.
  void average();

  Layout layout_;
  Optimizer optimizer_;
  Cooperation cooperation_;
  Collective* collective_;
  std::shared_ptr<Team> team_;
  Range own_slice_;
  ParameterStore store_;
  Gradient gradient_;
  std::unique_ptr<Reducer> reducer_;
  float rows_since_average_ = 0;
};

}  // namespace manywing
