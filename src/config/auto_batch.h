#pragma once

#include "config/resolve.h"

namespace manywing {

/// The batch for which the default rates and epochs are meant.
inline constexpr size_t kUsualBatch = 100;

/// Chooses the batch for a job, and those settings of `[parallel]` that go with it and are not among the `given` keys.
/// The other settings must be complete.
void choose_batch(Settings& settings, const std::set<std::string>& given, size_t training_rows, const RankFacts& job);

}  // namespace manywing
