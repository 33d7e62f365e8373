#pragma once

#include "advice/advice.h"
#include "cli/command.h"
#include "tables/sources.h"

namespace manywing {

/// The flags that say how tables are written, for every verb that reads them.
std::vector<Option> table_options(ImportRequest& request);

/// Refuses values that those flags cannot have, and sends remarks to stderr.
ImportRequest checked(ImportRequest request);

/// Those, and --split: what `import` and `train` take.
std::vector<Option> import_options(ImportRequest& request);
/// What `init` and `train` take.
std::vector<Option> role_options(Wishes& wishes);

}  // namespace manywing
