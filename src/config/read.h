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

/// Checks each key by itself. Names of types and transforms are checked by the code that owns their tables.
Settings read_settings(const Config& config, const Fallbacks& fallbacks = {});

}  // namespace manywing
