#pragma once

#include "data/shard.h"

namespace manywing {

/// Transforms a shard's rows. Transforms that have no statistics yet are first fitted on the training rows of all
/// ranks. `numbers` are those of the shard's training rows among `file_rows`.
void fit_and_transform(Encoding& encoding, Shard& shard, std::span<const std::uint32_t> numbers, size_t file_rows,
                       Collective& collective);

}  // namespace manywing
