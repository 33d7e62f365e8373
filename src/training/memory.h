#pragma once

#include "core/collective.h"
#include "inference/trained_model.h"
#include "training/training_data.h"

namespace manywing {

/// This rank's share of the host's available memory, within its control group's and its own limits. In bytes.
double memory_for_rank(size_t ranks_on_host);

/// Refuses a run whose estimated need is above `available`, and says how many ranks would do. The estimate is a lower
/// bound, so that a run which fits is never refused.
void require_memory(const TrainedModel& model, const Partition& partition, size_t ranks, double available);

}  // namespace manywing
