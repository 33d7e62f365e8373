#pragma once

#include "models/layer.h"
#include "optimization/store.h"

namespace manywing {

/// Holds the gradient of a stage's arrays while it is summed, and afterwards.
class Gradient {
 public:
  explicit Gradient(const Layout& layout)
      : layout_(&layout), values_(layout.size()), claimed_(layout.arrays().size()) {}

  const Layout& layout() const { return *layout_; }
  std::span<float> flat() { return values_; }
  Window of(size_t array) { return layout_->window(values_, array); }
  Window of(const Parameter& parameter) { return of(layout_->index_of(parameter)); }

  /// kReplace on the first call for an array in each sum, which saves a pass that zeroes it.
  Write claim(size_t array) {
    const Write write = claimed_[array] ? Write::kAdd : Write::kReplace;
    claimed_[array] = true;
    return write;
  }

  /// Zeroes the arrays that nothing was added to. The next claim starts a new sum.
  void close_sum() {
    for (size_t array = 0; array < claimed_.size(); ++array) {
      if (!claimed_[array]) fill(of(array), 0);
      claimed_[array] = false;
    }
  }

 private:
  const Layout* layout_;
  Floats values_;
  std::vector<bool> claimed_;
};

/// Turns the factors of all ranks' rows into the gradient. Only a Learner calls more than GradientSum has.
class Reducer : public GradientSum {
 public:
  /// Gets an array's index, and the gradient of some of its rows from `first_row` on.
  using Visit = std::function<void(size_t array, size_t first_row, ConstWindow slope)>;

  /// Ends one batch's factors.
  virtual void end_batch() = 0;
  /// Completes the sum of the batches since the last call, and visits all of it that this rank updates.
  virtual void finish(const Visit& visit) = 0;
};

/// Each rank multiplies its own rows' factors into `gradient`, and one allreduce adds the products, unless the ranks
/// learn `apart`.
std::unique_ptr<Reducer> make_allreducer(Gradient& gradient, Collective& collective, bool apart);

/// Gives `gradient` the same bits on any number of ranks. Each rank owns a slice of it. It is sent the factors of all
/// ranks' rows for that slice, and adds their products in the order of the rows in the batch.
std::unique_ptr<Reducer> make_ordered_reducer(Gradient& gradient, Collective& collective, size_t most_rows);

/// For a team that shares one copy of the weights. Each rank leaves its factors in its part of `outboxes`, and then
/// sums only its own slice, over the rows of the whole team. `between_teams` says whether that slice is then summed
/// over the teams. With `in_order`, a team of all ranks gives the bits of the ordered reducer. One sum takes one batch.
std::unique_ptr<Reducer> make_team_reducer(Gradient& gradient, Team& team, std::span<float> outboxes,
                                           bool between_teams, bool in_order);

/// Visits the rows of each array that lie in a slice of the gradient.
void visit_slice(Gradient& gradient, Range slice, const Reducer::Visit& visit);

}  // namespace manywing
