#pragma once

#include "data/batches/shard.h"
#include "data/batches/splits.h"

namespace manywing {

/// Takes the batches' effects out of a view's transformed shard, after learning them if the view knows none yet.
/// `validation` is the split of the shard's validation rows, and `validation_rows` are their numbers there.
void correct_batches(Encoding& view, Shard& shard, const TrainingSplits& splits, const Stream& stream,
                     const Split& validation, std::span<const std::uint32_t> validation_rows, Collective& collective);

/// Changes with any row's batch.
std::uint64_t fingerprint_of_batches(const Split& split, const std::string& array);

}  // namespace manywing
