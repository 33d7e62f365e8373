#pragma once

#include "explanation/explanation.h"

namespace manywing {

// What `explain --json` prints. Each list has up to `top` columns, or with 0 all of them.

std::string importances_json(const TrainedModel& model, const Attributor& attributor, const Outputs& outputs,
                             const Importances& importances, size_t top);
/// For single rows with these `ids`.
std::string attributions_json(const TrainedModel& model, const Attributor& attributor, const Outputs& outputs,
                              const Words& ids, const Matrix& attributions, size_t top);

}  // namespace manywing
