#pragma once

#include "config/resolve.h"
#include "data/sources/dataset.h"

namespace manywing {

/// Reads all of a view's rows in `split`, a block at a time. `test_rows` are rising. Of those and of the
/// `others`, only the signs count.
ViewFacts measure_view(const Split& split, const std::string& key, const ViewSettings& view,
                       std::span<const std::uint32_t> test_rows, std::span<const Split> others);

}  // namespace manywing
