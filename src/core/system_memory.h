#pragma once

#include <cstddef>

namespace manywing {

// Both are in bytes.

/// What is available on the host, within the limit of this process's control group.
double memory_of_host();
/// This rank's share of that, within its own limits.
double memory_for_rank(std::size_t ranks_on_host);

}  // namespace manywing
