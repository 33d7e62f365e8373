#pragma once

#include <functional>

#include "core/collective.h"
#include "models/gradient_sum.h"
#include "optimization/gradient.h"

namespace manywing {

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
