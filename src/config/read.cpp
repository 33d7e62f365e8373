#include <toml++/toml.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include "config/byte_count.h"
#include "config/resolve.h"
#include "config/schema.h"
#include "core/errors.h"

namespace manywing {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOverride = "--set";

std::string origin_of(const toml::node& node) {
  const auto& source = node.source();
  if (!source.path) return "config";
  return *source.path == kOverride ? *source.path : fmt::format("{} line {}", *source.path, source.begin.line);
}

/// Also one that is written as 1e3. toml++ would cast a real number that no integer can hold, which is undefined.
std::optional<std::int64_t> whole_number(const toml::node* node) {
  if (!node || !node->is_number()) return std::nullopt;
  constexpr double kBeyondIntegers = 0x1p63;
  if (node->is_floating_point() && std::abs(node->as_floating_point()->get()) >= kBeyondIntegers) return std::nullopt;
  return node->value<std::int64_t>();
}

/// Fills settings from one TOML table, and refuses the keys that nobody asked for.
class Reader {
 public:
  Reader(const toml::table& table, std::string prefix, fs::path folder, std::set<std::string>& given)
      : table_(table), prefix_(std::move(prefix)), folder_(std::move(folder)), given_(given) {}

  template <class T, class... Rule>
  void key(const char* name, T& value, const Rule&... rule) {
    const toml::node* node = find(name);
    if (node == nullptr) return;
    read(*node, name, value, rule...);
    given_.insert(prefix_ + name);
  }

  template <class T>
  void table(const char* name, T& settings) {
    const toml::node* node = find(name);
    if (node == nullptr) return;
    Reader reader = enter(*node, name);
    schema::describe(reader, settings);
    reader.refuse_unknown_keys();
  }

  template <class T>
  void tables(const char* name, std::vector<T>& list) {
    const toml::node* node = find(name);
    if (node == nullptr) return;
    const Reader outer = enter(*node, name);
    for (const auto& [entry_name, entry] : outer.table_) {
      T settings;
      settings.name = settings.array = entry_name.str();
      bool enabled = true;
      Reader reader = outer.enter(entry, settings.name);
      reader.key("enabled", enabled);
      if (!enabled) continue;
      schema::describe(reader, settings);
      reader.refuse_unknown_keys();
      if (settings.name.empty() || settings.name == "." ||
          settings.name.find_first_of({"/\0", 2}) != std::string::npos) {
        refuse("{}: \"{}\" cannot name one of the {}. Choose a plain name, and give the path as `array`.",
               origin_of(entry), settings.name, name);
      }
      if (!reader.table_.contains("type")) refuse("{}: {}type is missing.", origin_of(entry), reader.prefix_);
      list.push_back(std::move(settings));
    }
  }

  void refuse_unknown_keys() const {
    for (const auto& [name, node] : table_) {
      if (std::ranges::find(known_, name.str()) != known_.end()) continue;
      refuse("{}: unknown key {}{}. {}", origin_of(node), prefix_, name.str(), suggest(name.str(), known_));
    }
  }

 private:
  const toml::node* find(const char* name) {
    known_.emplace_back(name);
    return table_.get(name);
  }

  Reader enter(const toml::node& node, const std::string& name) const {
    if (!node.is_table()) reject(node, name, fmt::format("a table, written [{}{}]", prefix_, name));
    return {*node.as_table(), prefix_ + name + ".", folder_, given_};
  }

  [[noreturn]] void reject(const toml::node& node, std::string_view name, std::string_view wanted) const {
    std::ostringstream shown;
    node.visit([&](const auto& value) { shown << value; });
    refuse("{}: {}{} is {}, but must be {}.", origin_of(node), prefix_, name, node.is_table() ? "a table" : shown.str(),
           wanted);
  }

  void read(const toml::node& node, const char* name, bool& value) const {
    if (!node.is_boolean()) reject(node, name, "true or false");
    value = node.as_boolean()->get();
  }

  void read(const toml::node& node, const char* name, size_t& value, schema::Whole range,
            std::string_view otherwise = "") const {
    const auto number = whole_number(&node);
    if (!number || *number < 0 || size_t(*number) < range.least || size_t(*number) > range.most) {
      reject(node, name, fmt::format("a whole number from {} to {}{}", range.least, range.most, otherwise));
    }
    value = static_cast<size_t>(*number);
  }

  void read(const toml::node& node, const char* name, size_t& value, schema::WholeOrAuto rule) const {
    value = 0;
    if (node.value<std::string>() != "auto") read(node, name, value, rule.range, ", or \"auto\"");
  }

  void read(const toml::node& node, const char* name, double& value, schema::Real range) const {
    const auto number = node.is_number() ? node.value<double>() : std::nullopt;
    if (!number || !(*number >= range.least && *number <= range.most)) {
      reject(node, name, fmt::format("a number from {} to {}", range.least, range.most));
    }
    value = *number;
  }

  void read(const toml::node& node, const char* name, std::string& value) const {
    if (!node.is_string()) reject(node, name, "text in quotes");
    value = node.as_string()->get();
  }

  void read(const toml::node& node, const char* name, ByteCount& value) const {
    const auto count = node.is_string() ? parse_byte_count(node.as_string()->get()) : std::nullopt;
    if (!count) reject(node, name, "an amount with its unit, such as \"300MB\" or \"4GiB\"");
    value = *count;
  }

  /// Without `allowed`, any value of the enumeration is.
  template <class Choice, class = std::enable_if_t<std::is_enum_v<Choice>>>
  void read(const toml::node& node, const char* name, Choice& value, const std::vector<Choice>& allowed = {}) const {
    std::string text;
    read(node, name, text);
    const Words all = names_of(value);
    Words offered = allowed.empty() ? all : Words();
    for (const Choice choice : allowed) offered.push_back(name_of(choice));
    if (std::ranges::count(offered, text) == 0) {
      refuse("{}: {}{} cannot be \"{}\". {}", origin_of(node), prefix_, name, text, suggest(text, offered));
    }
    value = static_cast<Choice>(std::ranges::find(all, text) - all.begin());
  }

  void read(const toml::node& node, const char* name, std::string& value, schema::Path /*rule*/) const {
    read(node, name, value);
    if (!value.empty()) value = fs::absolute(origin_of(node) == kOverride ? fs::path(value) : folder_ / value);
  }

  /// A single value stands for a list of one.
  template <class T, class... Rule>
  void read(const toml::node& node, const char* name, std::vector<T>& values, const Rule&... rule) const {
    values.clear();
    if (!node.is_array()) return read(node, name, values.emplace_back(), rule...);
    for (const toml::node& item : *node.as_array()) read(item, name, values.emplace_back(), rule...);
  }

  const toml::table& table_;
  std::string prefix_;
  fs::path folder_;
  std::set<std::string>& given_;
  Words known_;
};

toml::table parse(std::string_view text, std::string_view origin) {
  try {
    return toml::parse(text, origin);
  } catch (const toml::parse_error& error) {
    refuse("{} line {}, column {} is not valid TOML: {}.", origin, error.source().begin.line,
           error.source().begin.column, error.description());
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

/// An override can change a task's type, but cannot take away the threshold that the config gave the old one.
void drop_outdated_thresholds(toml::table& config) {
  toml::table* tasks = config["tasks"].as_table();
  if (tasks == nullptr) return;
  for (auto& [name, node] : *tasks) {
    toml::table* task = node.as_table();
    if (task == nullptr || !task->contains("type") || !task->contains("threshold")) continue;
    const toml::node& type = task->at("type");
    const bool is_changed = origin_of(type) == kOverride && type.value<std::string>() != name_of(TaskType::kMultilabel);
    if (is_changed && origin_of(task->at("threshold")) != kOverride) task->erase("threshold");
  }
}

/// Copies what `target` lacks. If `only` is not empty it names the plain keys that may be copied.
void fill_omitted(toml::table& target, const toml::table& stored, const Words& only, bool may_add_tables = true) {
  for (const auto& [name, node] : stored) {
    if (node.is_table()) {
      if (may_add_tables) target.emplace<toml::table>(name);
      const bool is_named_list = may_add_tables && (name == "views" || name == "tasks");
      if (toml::table* inner = target[name].as_table()) fill_omitted(*inner, *node.as_table(), only, !is_named_list);
    } else if (only.empty() || std::ranges::find(only, name.str()) != only.end()) {
      target.insert(name, node);
    }
  }
}

/// Their transforms might not suit the new type, and that would be refused before the type itself is.
void drop_views_of_other_types(toml::table& inherited, const toml::table& config) {
  const toml::table* views = config["views"].as_table();
  toml::table* stored = inherited["views"].as_table();
  if (views == nullptr || stored == nullptr) return;
  for (const auto& [name, view] : *views) {
    if ((*views)[name]["type"].value<std::string>() != (*stored)[name]["type"].value<std::string>())
      stored->erase(name);
  }
}

void check_layer_count(const std::vector<size_t>& hidden, const std::string& key, const std::string& origin) {
  if (hidden.empty() || hidden.size() > limits::kLayers) {
    refuse("{}: {}.hidden must list the sizes of 1 to {} layers, such as [200].", origin, key, limits::kLayers);
  }
}

}  // namespace

Config Config::from_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || fs::is_directory(path)) {
    refuse("Cannot read the config {}: {}.", path.string(), std::strerror(file ? EISDIR : errno));
  }
  std::ostringstream text;
  text << file.rdbuf();
  return {text.str(), path, {}};
}

Draft read_draft(const Config& config, const Fallbacks& fallbacks) {
  const std::string origin = config.path.empty() ? "config" : config.path.string();
  toml::table table = parse(config.toml, origin);
  for (const std::string& entry : config.overrides) {
    toml::table change = parse_override(entry);
    overlay(table, change);
  }
  drop_outdated_thresholds(table);
  const std::int64_t stated = whole_number(table.get("format_version")).value_or(1);
  if (std::cmp_greater(stated, schema::kFormatVersion)) {
    refuse("{} has format version {}, and this manywing reads up to {}. Use a newer manywing.", origin, stated,
           schema::kFormatVersion);
  }
  // A run keeps what was chosen at its start, whatever the ranks are now.
  if (!fallbacks.resumed.empty() && table["batch_size"] == "auto") table.erase("batch_size");
  fill_omitted(table, parse(fallbacks.resumed, "the stored config"), {});
  toml::table inherited = parse(fallbacks.inherited, "the config of init_from");
  inherited.erase("tasks");
  drop_views_of_other_types(inherited, table);
  fill_omitted(table, inherited, {"transform", "missing", "exclude", "words", "hidden", "activation"});

  Draft draft;
  Settings& settings = draft.settings;
  size_t version = 0;
  Reader reader(table, "", config.path.parent_path(), draft.given);
  reader.key("format_version", version, schema::Whole{1, schema::kFormatVersion});
  schema::describe(reader, settings);
  reader.refuse_unknown_keys();

  // Version 1 trained on all rows of a file without splits.
  if (version == 1) draft.given.insert("data.test_fraction");
  if (settings.views.empty()) {
    refuse("{} has no enabled view. Add one, such as [views.NAME] with type = \"real\".", origin);
  }
  for (const ViewSettings& view : settings.views) check_layer_count(view.hidden, "views." + view.name, origin);
  if (draft.given.contains("joint.hidden")) check_layer_count(settings.joint.hidden, "joint", origin);
  return draft;
}

}  // namespace manywing
