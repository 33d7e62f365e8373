#pragma once

#include "config/resolve.h"
#include "data/sources/dataset.h"

namespace manywing {

/// Reads all of a view's rows in `split`, a block at a time.
ViewFacts measure_view(const Split& split, const ViewSettings& view);

}  // namespace manywing
