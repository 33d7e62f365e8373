#pragma once

#include "data/splits.h"
#include "inference/trained_model.h"

namespace manywing {

/// How a rank keeps its training rows within `data.memory`.
struct RowBudget {
  size_t block_steps = 0;   ///< 0 for one block. It does not depend on the ranks, so neither do the batches
  size_t buffer_bytes = 0;  ///< for rows on their way to the disk; 0 if they stay in memory
};

/// Refuses a limit that cannot hold two batches, and a scratch folder that cannot hold the rest.
RowBudget budget_rows(const TrainedModel& model, const Partition& partition, Collective& collective);

}  // namespace manywing
