#pragma once

#include "core/rows.h"
#include "models/parameters.h"

namespace manywing {

// A piecewise-linear code for numbers (Gorishniy et al. 2022). Each bin adds an input that rises evenly across its
// stretch of one column, and is level outside it. So the first layer can follow any curve in a column by itself.

/// Shares `count` bins among the columns of some rows. Bins that no column needs stay at 0.
Matrix fit_bins(const Rows& sample, size_t count);

/// Puts the code after the columns of a view.
class BinCoder {
 public:
  BinCoder(const Parameter& bins, size_t columns, size_t most_rows)
      : bins_(&bins), coded_(most_rows, columns + bins.columns()) {}

  const Parameter& bins() const { return *bins_; }
  /// Valid until the next call.
  Window code(const Rows& rows);

 private:
  const Parameter* bins_;
  Matrix coded_;
};

}  // namespace manywing
