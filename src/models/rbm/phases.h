#pragma once

#include "kernels/batch.h"

namespace manywing {

/// The values of some units in the two phases of contrastive divergence: the positive one, which comes from the data,
/// and the negative one, which comes from the model. Their rows alternate in memory, so that one product sums both.
class Phases {
 public:
  Phases(size_t most_rows, size_t units) : values_(2 * most_rows, units) {}

  Window positive(size_t rows) { return both(rows).alternate_rows(0); }
  Window negative(size_t rows) { return both(rows).alternate_rows(1); }
  Window both(size_t rows) { return values_.top(2 * rows); }

  /// Returns the negative phase less the positive one, which is used up, and adds the squares of that to `error`.
  ConstWindow difference(size_t rows, ExactSum& error) {
    batch::for_rows(rows, rules::PhaseDifference{negative(rows), positive(rows), &error});
    return positive(rows);
  }

 private:
  Matrix values_;
};

/// Calls `add(visible rows, hidden rows)` until both phases are covered. Sparse `data` stands in for its dense copy.
template <class Add>
void for_both_phases(const Rows& data, Phases& visible, Phases& hidden, const Add& add) {
  const size_t rows = data.rows();
  if (!data.is_sparse()) return add(visible.both(rows), hidden.both(rows));
  add(visible.negative(rows), hidden.negative(rows));
  add(data, hidden.positive(rows));
}

}  // namespace manywing
