#pragma once

#include <vector>

namespace manywing {

/// The cores that this process may run on.
std::vector<int> allowed_cores();

}  // namespace manywing
