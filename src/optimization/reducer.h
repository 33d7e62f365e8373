#pragma once

#include "kernels/crew.h"
#include "models/layer.h"
#include "optimization/store.h"

namespace manywing {

/// The gradient of a stage's arrays, in the memory of its team.
class Gradient {
 public:
  Gradient(const Layout& layout, std::span<float> values) : layout_(&layout), values_(values) {}

  const Layout& layout() const { return *layout_; }
  std::span<float> flat() const { return values_; }
  Window of(size_t array) const { return layout_->window(values_, array); }
  Window of(const Parameter& parameter) const { return of(layout_->index_of(parameter)); }

  /// Gets an array's index, and the gradient of some of its rows from `first_row` on.
  using Visit = std::function<void(size_t array, size_t first_row, ConstWindow slope)>;
  /// Visits the rows of each array that lie in a slice.
  void visit_slice(Range slice, const Visit& visit) const {
    for (size_t array = 0; array < layout_->arrays().size(); ++array) {
      const Range rows = layout_->rows_in(slice, array);
      if (rows.count() > 0) visit(array, rows.first, of(array).slice_rows(rows.first, rows.count()));
    }
  }

 private:
  const Layout* layout_;
  std::span<float> values_;
};

/// Turns the factors of all threads' and ranks' rows into the gradient. Only a Learner has one.
class Reducer {
 public:
  virtual ~Reducer() = default;

  /// Runs `add` on each thread, with the place for that thread's factors of one batch.
  virtual void collect(const std::function<void(size_t thread, GradientSum&)>& add) = 0;
  /// Adds the collected batch to the gradient.
  virtual void end_batch() = 0;
  /// Completes the sum of the batches since the last call.
  virtual void end_sum() = 0;

  /// Whether `visit_in_blocks` may take the place of those two, for a sum of one batch.
  virtual bool can_visit_in_blocks() const { return false; }
  /// Each thread sums its slice a block at a time, and visits the block while it is in the cache.
  virtual void visit_in_blocks(const Gradient::Visit& /*visit*/) {}
};

/// Gives `gradient` the same bits on any number of ranks, which have one thread each. Each rank owns a slice of it. It
/// is sent the factors of all ranks' rows for that slice, and adds their products in the order of the rows in the
/// batch.
std::unique_ptr<Reducer> make_ordered_reducer(Gradient gradient, Collective& collective, size_t most_rows);

/// The threads of a team's ranks are its members. They share one copy of the weights.
struct TeamSetup {
  HostTeam& team;
  ThreadCrew& crew;
  Gradient gradient;
  const std::vector<std::span<float>>& runs;  ///< the weights and the optimiser's state, which a visit will need
  std::span<float> outboxes;                  ///< an equal part for each member
  std::span<const size_t> starts;             ///< of each member's slice, and the end of the last
  size_t most_rows;                           ///< that any member has of a batch
  Engine engine;
  bool between_teams;  ///< whether the gradient is then summed over the teams
  bool in_order;       ///< if so, a team of all ranks gives the bits of the ordered reducer
  Precision wire;
  bool is_divided;  ///< whether the arrays' shares hold
};

/// Each member leaves its factors in its outbox, and then sums only its own slice, over the rows of the whole team.
std::unique_ptr<Reducer> make_team_reducer(const TeamSetup& setup);

}  // namespace manywing
