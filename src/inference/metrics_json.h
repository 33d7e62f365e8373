#pragma once

#include "inference/evaluator.h"

namespace manywing {

/// The content of metrics.json. `epoch` is the one that was kept; without it, this is what `evaluate --json` prints.
std::string metrics_json(const std::optional<Evaluation>& test, const std::optional<Evaluation>& validation = {},
                         std::optional<size_t> epoch = {}, const Figures& chosen = {});

}  // namespace manywing
