#pragma once

#include "answers/search.h"

namespace manywing {

// What the verbs print.

/// The figures of a metrics.json as a table for people: the test rows', or else the validation rows'.
std::string result_table(const std::string& metrics_json);

enum class MatchFormat { kTable, kCsv, kJson };

/// What `search` prints. `queries` are the ids of the queries.
void print_matches(const Words& queries, const Matches& matches, MatchFormat format);

}  // namespace manywing
