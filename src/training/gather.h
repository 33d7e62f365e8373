#pragma once

#include "core/collective.h"

namespace manywing {

/// On the root, the rows of all ranks in the order of their `numbers` in the file, which does not depend on the number
/// of ranks. Elsewhere, no rows.
Matrix gather_in_file_order(ConstView local, std::span<const std::uint32_t> numbers, Collective& collective);

}  // namespace manywing
