#pragma once

#include "core/collective.h"
#include "core/rows.h"

namespace manywing {

struct ColumnStatistics {
  std::vector<double> mean;
  std::vector<double> deviation;  ///< exactly 0 for a constant column
};

// These are over the known cells of all ranks. The results have the same bits however the rows are shared out.

/// How many cells of each column are known.
std::vector<std::int64_t> known_cells(const Input& local, Collective& collective);
ColumnStatistics column_statistics(const Input& local, Collective& collective);
/// For each column of dense rows, the lowest value that more than `share` of its values do not exceed. 0 if it has
/// none.
std::vector<float> column_quantiles(const Input& local, double share, Collective& collective);

}  // namespace manywing
