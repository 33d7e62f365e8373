#pragma once

#include <cstddef>
#include <span>

namespace manywing {

// Both are in bytes.

/// What is available on the host, within the limit of this process's control group.
double memory_of_host();
/// This rank's share of that, within its own limits.
double memory_for_rank(std::size_t ranks_on_host);

/// Those that lie wholly inside mapped memory.
std::span<float> whole_pages(std::span<float> memory);
/// For memory that is used in no order, where small pages would make the processor look up nearly every address.
void prefer_huge_pages(std::span<float> memory);
/// Frees pages that several processes map. They read as zeros afterwards.
void discard_shared_pages(std::span<float> memory);

}  // namespace manywing
