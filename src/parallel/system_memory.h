#pragma once

#include <cstddef>
#include <span>

namespace manywing {

/// A limit in bytes, which may be infinite, and how much of it this process has taken.
struct Allowance {
  double limit;
  double used;
};
/// For the pages that it touches, as one of so many like processes that share the host and the control group.
Allowance host_allowance(std::size_t processes);
/// For all that this process maps (`ulimit -v`), and for the part of that which is its own to write (`ulimit -d`).
Allowance address_allowance();
Allowance data_allowance();

/// For a program, not for a library: makes `malloc` take little more from the system than it hands out.
void keep_heap_tight();

/// Those that lie wholly inside mapped memory.
std::span<float> whole_pages(std::span<float> memory);
/// For memory that is used in no order, where small pages would make the processor look up nearly every address.
void prefer_huge_pages(std::span<float> memory);
/// Frees pages that several processes map. They read as zeros afterwards.
void discard_shared_pages(std::span<float> memory);

}  // namespace manywing
