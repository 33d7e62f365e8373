#include "config/toml_tables.h"

#include <sstream>

#include "core/errors.h"

namespace manywing {
namespace {

void overlay(toml::table& target, toml::table& source) {
  for (auto& [name, node] : source) {
    toml::table* existing = target[name].as_table();
    if (existing != nullptr && node.is_table()) {
      overlay(*existing, *node.as_table());
    } else {
      // Moving, unlike copying, keeps the node's origin.
      node.visit([&, key = name](auto& value) { target.insert_or_assign(key, std::move(value)); });
    }
  }
}

void fill_table(toml::table& target, const toml::table& stored, bool may_add_tables) {
  for (const auto& [name, node] : stored) {
    if (!node.is_table()) {
      target.insert(name, node);
      continue;
    }
    if (may_add_tables) target.emplace<toml::table>(name);
    const bool is_named_list = may_add_tables && (name == "views" || name == "tasks");
    if (toml::table* inner = target[name].as_table()) fill_table(*inner, *node.as_table(), !is_named_list);
  }
}

void gather_keys(const toml::table& table, const std::string& prefix, std::set<std::string>& keys) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table()) gather_keys(*node.as_table(), key + ".", keys);
    if (!node.is_table()) keys.insert(key);
  }
}

void erase_under(toml::table& table, const std::string& prefix,
                 const std::function<bool(const std::string&)>& is_erased) {
  for (auto entry = table.begin(); entry != table.end();) {
    const std::string key = prefix + std::string(entry->first.str());
    toml::table* inner = entry->second.as_table();
    if (inner != nullptr) erase_under(*inner, key + ".", is_erased);
    entry = inner == nullptr && is_erased(key) ? table.erase(entry) : std::next(entry);
  }
}

toml::table parse_override(const std::string& entry) {
  const size_t equals = entry.find('=');
  if (equals == std::string::npos) refuse("--set {}: write KEY=VALUE, such as finetune.epochs=10.", entry);
  // The shell has usually taken the quotes off a text value, so anything that is not TOML is taken as text.
  std::ostringstream quoted;
  quoted << entry.substr(0, equals + 1) << toml::value<std::string>(entry.substr(equals + 1));
  for (const std::string& text : {entry, quoted.str()}) {
    try {
      return toml::parse(text, kOverride);
    } catch (const toml::parse_error&) {
      if (entry.compare(equals + 1, 1, "[") == 0) break;
    }
  }
  refuse("--set {}: this is not a TOML key and value. Write a list as 'KEY=[\"a\", \"b\"]'.", entry);
}

}  // namespace

toml::table parse_toml(std::string_view text, std::string_view origin) {
  try {
    return toml::parse(text, origin);
  } catch (const toml::parse_error& error) {
    refuse("{} line {}, column {} is not valid TOML: {}.", origin, error.source().begin.line,
           error.source().begin.column, error.description());
  }
}

std::set<std::string> apply_override(toml::table& config, const std::string& entry) {
  toml::table change = parse_override(entry);
  std::set<std::string> keys = keys_of(change);
  overlay(config, change);
  return keys;
}

void fill_omitted(toml::table& config, const toml::table& stored) { fill_table(config, stored, true); }

std::set<std::string> keys_of(const toml::table& config) {
  std::set<std::string> keys;
  gather_keys(config, "", keys);
  return keys;
}

void erase_keys(toml::table& config, const std::function<bool(const std::string&)>& is_erased) {
  erase_under(config, "", is_erased);
}

}  // namespace manywing
