#pragma once

#include "data/batches/shard.h"

namespace manywing {

inline constexpr const char* kWeightsKey = "data.weights";

/// Whether the rows of a task do not all count the same.
bool is_weighted(const Settings& settings, size_t task);

/// Reads one number for each row, which may be neither negative nor missing.
Encoding weights_encoding(const std::string& array, const Split& rows);

/// Gives each row of a target its own weight times that of its class, in `Input::present`. They are scaled to a mean of
/// 1 over the training rows, so the mean loss is that of rows which are repeated as often. Validation rows that have no
/// weights of their own count alike.
void weigh_rows(Shard& target, const std::optional<Shard>& weights, const TaskSettings& task, const Encoding& encoding,
                Collective& collective);

}  // namespace manywing
