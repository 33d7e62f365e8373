#pragma once

#include <string>
#include <vector>

namespace manywing {

/// The cores that this process may run on.
std::vector<int> allowed_cores();
/// How many of them it can keep busy, if its control group limits its time. It is at least 1.
std::size_t usable_cores();

std::string host_name();

}  // namespace manywing
