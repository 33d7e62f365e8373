#pragma once

#include <map>

#include "config/settings.h"

namespace manywing {

/// TOML that `stored_settings` turns back into the same settings.
std::string to_toml(const Settings& settings);

/// An entry for Config::overrides that sets `key` to exactly this text.
std::string text_override(const std::string& key, const std::string& text);

/// Text, and a key, as TOML writes them.
std::string toml_text(const std::string& text);
std::string toml_key(const std::string& name);

/// Each setting as TOML, by a key such as "views.bow.hidden".
std::map<std::string, std::string> dotted_values(const Settings& settings);
/// The same for those that the model has no use for, which are not written. These keys have no quotes.
std::map<std::string, std::string> idle_values(const Settings& settings);

struct Difference {
  std::string key;     ///< such as "views.bow.hidden"
  std::string before;  ///< as TOML, or "absent"
  std::string after;
};

std::vector<Difference> differences(const Settings& before, const Settings& after);

}  // namespace manywing
