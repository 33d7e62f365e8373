#pragma once

#include <toml++/toml.h>

#include <functional>
#include <set>
#include <string>

// What is done to a config as a tree of TOML, before it is read. Keys are dotted, as in "views.bow.hidden".
namespace manywing {

/// The origin of the values that `apply_override` sets.
inline constexpr std::string_view kOverride = "--set";

toml::table parse_toml(std::string_view text, std::string_view origin);
/// Takes "KEY=VALUE", and returns the keys that it has set.
std::set<std::string> apply_override(toml::table& config, const std::string& entry);
/// Copies what `config` lacks, but adds no view and no task.
void fill_omitted(toml::table& config, const toml::table& stored);

std::set<std::string> keys_of(const toml::table& config);
void erase_keys(toml::table& config, const std::function<bool(const std::string&)>& is_erased);

/// Makes a config of format version 1 to 4 say to this version what it said to its own.
void upgrade_stored_config(toml::table& config);

}  // namespace manywing
