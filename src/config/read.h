#pragma once

#include <string>

#include "config/settings.h"
#include "manywing/config.h"

namespace manywing {

/// Stored settings, as TOML, that fill in what a config omits. Neither adds a view or a task.
struct Fallbacks {
  std::string resumed;    ///< of the run that is being resumed: any key
  std::string inherited;  ///< of the model named by `init_from`: the keys that shape its layers
};

/// What a config says, before `resolve` has filled in the defaults that depend on something.
struct Draft {
  Settings settings;
  std::set<std::string> given;  ///< such as "views.bow.hidden"
};

/// Checks each key by itself. The names of transforms are checked by the code that owns their table.
Draft read_draft(const Config& config, const Fallbacks& fallbacks = {});

}  // namespace manywing
