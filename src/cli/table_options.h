#pragma once

#include "cli/command.h"
#include "importers/sources.h"

namespace manywing {

/// The flags that say how tables are written, for every verb that reads them.
std::vector<Option> table_options(ImportRequest& request);

/// Refuses values that those flags cannot have, and sends remarks to stderr.
ImportRequest checked(ImportRequest request);

}  // namespace manywing
