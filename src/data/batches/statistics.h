#pragma once

#include "data/batches/shard_rows.h"
#include "parallel/collective.h"

namespace manywing {

struct ColumnStatistics {
  std::vector<double> mean;
  std::vector<double> deviation;  ///< exactly 0 for a constant column
};

// These are over the known cells of all ranks. The results have the same bits however the rows are shared out.

/// How many rows are present.
std::int64_t present_rows(const Scan& local, Collective& collective);
/// How many cells of each column are known.
std::vector<std::int64_t> known_cells(const Scan& local, Collective& collective);
ColumnStatistics column_statistics(const Scan& local, Collective& collective);
/// For each column of dense rows, the lowest value that more than `share` of its values do not exceed. 0 if it has
/// none.
std::vector<float> column_quantiles(const Scan& local, double share, Collective& collective);

}  // namespace manywing
