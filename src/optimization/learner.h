#pragma once

#include "optimization/averager.h"
#include "optimization/gpu_reducer.h"
#include "optimization/optimizer.h"
#include "optimization/sparse_updater.h"

namespace manywing {

/// How the ranks and their threads work together on a stage.
struct Cooperation {
  size_t most_rows = 0;       ///< that any rank has of a batch
  bool in_order = false;      ///< the same bits on any number of ranks and threads
  bool share_memory = false;  ///< the ranks of a host keep one copy of the weights
  bool apart = false;         ///< each copy learns from its own rows, and the copies are averaged after each round
  size_t threads = 1;         ///< of every rank, at most
  Engine engine = Engine::kTiles;
  Precision wire = Precision::kFloat32;  ///< of the gradient, between copies
  float outer_momentum = 0;              ///< of the averages
  size_t divided_among = 0;              ///< the members of a team that the arrays' shares are for, if they have any
  GpuUse on_gpu{};                       ///< if it has a GPU, each rank has one thread and its own copy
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
  /// It sets `spare_runs` of the layout's size aside in the team's memory. Only `step(update, add)` serves a GPU, and
  /// arrays that are updated sparsely.
  Learner(std::vector<Trainable> arrays, Optimizer optimizer, Cooperation cooperation, Collective& collective,
          size_t spare_runs = 0);

  const Layout& layout() const { return layout_; }
  std::span<float> weights() const { return store_.weights(); }
  std::span<float> spare() const { return spare_; }
  ThreadCrew& crew() { return crew_; }
  /// The optimiser's, by names such as "velocity/joint/0/bias".
  std::map<std::string, Window> state() const;
  /// Whether the shares hold. They do not if the ranks could not have the shared memory that those count on.
  bool is_divided() const { return cooperation_.divided_among == team_->size() * crew_.size(); }
  /// Whether a thread may give the gradient of this array in any number of parts, of which the first is dense.
  bool takes_many_parts(const Parameter& parameter) const;
  /// Whether there are several copies that learn apart.
  bool is_apart() const { return cooperation_.apart && has_several_copies(); }

  /// `add(thread, GradientSum&)` gives the factors of one thread's rows. The weights move against the mean over the
  /// rows.
  template <class Add>
  void step(const Update& update, const Add& add) {
    if (tape_) return step_on_gpu(update, std::cref(add));
    collect(std::cref(add));
    const bool in_blocks = reducer_->can_visit_in_blocks();
    if (!in_blocks) {
      reducer_->end_batch();
      reducer_->end_sum();
    }
    apply(update, rows_of(update), in_blocks);
  }

  /// The same, but `adjust(Gradient, rows)` may change the summed gradient first, once for each copy.
  template <class Add, class Adjust>
  void step(const Update& update, const Add& add, const Adjust& adjust) {
    add_batch(add);
    const Gradient gradient = end_sum();
    const size_t rows = rows_of(update);
    once([&] { adjust(gradient, rows); });
    apply(update, rows, false);
  }

  /// These two only sum the gradient, over any number of batches.
  template <class Add>
  void add_batch(const Add& add) {
    reducer_->collect(std::cref(add));
    reducer_->end_batch();
  }
  Gradient end_sum() {
    reducer_->end_sum();
    return gradient_;
  }

  /// On a GPU: these sums stay there too, like the weights and the optimiser's state.
  void keep_on_gpu(std::span<ExactSum> sums) {
    if (tape_) tape_->keep(sums);
  }
  /// Waits for a GPU's steps, and brings all that back. Until then, the host must not use any of it.
  void settle() {
    if (tape_) tape_->settle();
  }

  /// Runs work that changes the team's memory. One rank does it, while the others keep off that memory.
  template <class Work>
  void once(const Work& work) {
    team_->meet(0);
    if (team_->rank() == 0) work();
    team_->meet(0);
  }

 private:
  bool has_several_copies() const { return team_->size() < collective_->size(); }
  float outer_momentum() const { return cooperation_.apart ? cooperation_.outer_momentum : 0; }
  bool sends_factors() const { return cooperation_.in_order && has_several_copies(); }
  size_t thread_rows() const { return divided_up(cooperation_.most_rows, cooperation_.threads); }
  /// How many rows the gradient covers.
  size_t rows_of(const Update& update) { return is_apart() ? team_->meet(update.own_rows) : update.all_rows; }
  /// What some of this rank's threads update.
  Range slice_of(size_t first_thread, size_t threads) const;
  std::shared_ptr<HostTeam> form_team(size_t spare_runs) const;
  /// The next part of the team's memory after the store.
  std::span<float> take_memory(size_t floats);
  void collect(const std::function<void(size_t, GradientSum&)>& add);
  std::unique_ptr<Reducer> make_reducer();
  /// Of an array in one of the store's runs. Empty if there is no such run.
  Window part_of(size_t run, size_t array) const;
  UpdateRates rates_for(size_t array, const Update& update, size_t rows) const;
  void apply(const Update& update, size_t row_count, bool in_blocks);
  void step_on_gpu(const Update& update, const std::function<void(size_t, GradientSum&)>& add);

  Layout layout_;  ///< the arrays that are updated sparsely come last
  Layout summed_;  ///< without those, unless a GPU sums them
  Optimizer optimizer_;
  Cooperation cooperation_;
  Collective* collective_;
  /// Its memory holds the store, the gradient, the spare runs, the last steps, the averager's runs and the outboxes.
  std::shared_ptr<HostTeam> team_;
  ParameterStore store_;
  std::span<float> free_memory_;
  Gradient gradient_;
  std::span<float> spare_;
  std::span<float> last_steps_;
  Averager averager_;
  ThreadCrew crew_;
  std::vector<size_t> starts_;  ///< of the slice of each thread of the team
  std::unique_ptr<Reducer> reducer_;
  std::optional<SparseUpdater> sparse_;
  // A GPU has these in place of those two.
  std::optional<Tape> tape_;
  std::optional<GpuReducer> gpu_reducer_;
};

}  // namespace manywing
