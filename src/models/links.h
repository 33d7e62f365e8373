#pragma once

#include <algorithm>
#include <cmath>

namespace manywing {

// The bias that gives a mean while the weights are zero. A mean of 0 or 1 gives a finite one.

inline float identity_link(double mean) { return static_cast<float>(mean); }
inline float log_link(double mean) { return static_cast<float>(std::log(std::max(mean, 1e-4))); }
inline float logit_link(double mean) { return log_link(mean) - log_link(1 - mean); }
inline float no_bias(double /*mean*/) { return 0; }

}  // namespace manywing
