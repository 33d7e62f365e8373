#pragma once

#include "models/model_family.h"
#include "models/network.h"

namespace manywing {

/// The layers of a multityped deep belief network.
Architecture dbn_architecture(const Settings& settings, const Parameters& parameters, Compute compute);

}  // namespace manywing
