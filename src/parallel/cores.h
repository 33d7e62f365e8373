#pragma once

#include <string>
#include <vector>

namespace manywing {

/// The cores that this process may run on.
std::vector<int> allowed_cores();
/// How many of them it can keep busy, if its control group limits its time. It is at least 1.
std::size_t usable_cores();

std::string host_name();

// The tightest limits of this process's control group and those above it, as Slurm and containers set them. Each is
// infinite if there is none.

double control_group_bytes();
/// How many cores' worth of time all its processes get together.
double control_group_cores();

}  // namespace manywing
