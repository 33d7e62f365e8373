#pragma once

namespace manywing {

// The tightest limits of this process's control group and those above it, as Slurm and containers set them. Each is
// infinite if there is none.

double control_group_bytes();
/// How many cores' worth of time all its processes get together.
double control_group_cores();

}  // namespace manywing
