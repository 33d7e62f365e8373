#pragma once

#include "importers/table.h"

namespace manywing {

struct SharedKey {
  std::string heading;  ///< empty if there is none
  /// Whether its values could as well be a rank or a count that each file has for itself.
  bool is_doubtful = false;
};

/// A column that identifies the rows of all these tables, where their own ids do not: its values hardly repeat, and the
/// tables have most of them in common.
SharedKey find_shared_key(const std::vector<Table>& tables);

}  // namespace manywing
