#pragma once

#include "config/settings.h"
#include "config/toml_tables.h"

// What fills in the keys that a config omits, before it is read.
namespace manywing {

/// From the run that goes on: any key but those that its own config had.
void fill_from_run(toml::table& config, const Settings& run);

/// From the model named by `init_from`: the keys that shape its layers.
void fill_from_source(toml::table& config, const Settings& source);

/// A config that names no model is a network, unless it asks for what only a DBN has.
void name_model(toml::table& config);

}  // namespace manywing
