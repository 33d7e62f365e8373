#pragma once

#include "models/model_kind.h"
#include "models/network.h"

namespace manywing {

/// The layers "views/<view>/<depth>" and "joint/<depth>" of a multityped deep belief network.
Architecture dbn_architecture(const Settings& settings, const Arrays& parameters, Compute compute);

}  // namespace manywing
