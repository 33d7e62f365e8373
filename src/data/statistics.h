#pragma once

#include "core/collective.h"
#include "core/rows.h"

namespace manywing {

struct ColumnStatistics {
  std::vector<double> mean;
  std::vector<double> deviation;  ///< exactly 0 for a constant column
};

/// Over the present rows of all ranks. The result has the same bits however the rows are shared out.
ColumnStatistics column_statistics(const Input& local, Collective& collective);

}  // namespace manywing
