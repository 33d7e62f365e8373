#pragma once

#include "data/batches/shard.h"

namespace manywing {

/// Gives a view of numbers its Ranges, from the training rows of all ranks, and replaces the shard's wild cells. Ranges
/// that it has inherited only get wider. `numbers` are those of the shard's training rows in the file.
/// Returns a warning if any training cell was wild. Nothing depends on how the rows are shared out.
std::optional<std::string> learn_ranges(Encoding& view, Shard& shard, std::span<const std::uint32_t> numbers,
                                        Collective& collective);

}  // namespace manywing
