#pragma once

#include "inference/search.h"

namespace manywing {

enum class MatchFormat { kTable, kCsv, kJson };

/// What `search` prints. `queries` are the ids of the queries.
void print_matches(const Words& queries, const Matches& matches, const EmbeddedRows& gallery, MatchFormat format);

}  // namespace manywing
