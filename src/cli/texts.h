#pragma once

#include "answers/search.h"

namespace manywing {

// What the verbs print.

/// The figures of a metrics.json as a table for people: the test rows', or else the validation rows'.
std::string result_table(const std::string& metrics_json);

enum class MatchFormat { kTable, kCsv, kJson };

/// What `search` prints. `queries` are the ids of the queries.
void print_matches(const Words& queries, const Matches& matches, MatchFormat format);

std::string describe_data(const std::filesystem::path& file);
/// How far it has come, and its results if it has finished.
std::string describe_run(const std::filesystem::path& folder);
std::string describe_model(const TrainedModel& model);
/// Up to `top` columns at each end of each topic, from the `views` that are named, or else from those that say most.
std::string describe_topics(const TrainedModel& model, const Words& views, size_t top);

}  // namespace manywing
