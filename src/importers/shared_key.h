#pragma once

#include "importers/table.h"

namespace manywing {

/// The heading of a column that all these tables have, and that identifies their rows although it is not named like an
/// id: its values are texts or whole numbers, hardly repeat, and are mostly the same in all. Empty if there is none.
/// It reads the tables only as far as some column could still be it.
std::string find_shared_key(const std::vector<Table>& tables);

}  // namespace manywing
