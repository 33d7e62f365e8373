#include "config/read.h"

#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include "config/byte_count.h"
#include "config/defaults.h"
#include "config/omitted_keys.h"
#include "config/schema.h"
#include "config/write.h"
#include "core/errors.h"

namespace manywing {
namespace {

namespace fs = std::filesystem;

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
  Reader(const toml::table& table, std::string prefix, fs::path folder, Draft& draft)
      : table_(table), prefix_(std::move(prefix)), folder_(std::move(folder)), draft_(draft) {}

  template <class T, class... Rule>
  void key(const char* name, T& value, const Rule&... rule) {
    const toml::node* node = find(name);
    if (node == nullptr) return;
    read(*node, name, value, rule...);
    draft_.given.insert(prefix_ + name);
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
    constexpr bool kAreTasks = std::is_same_v<T, TaskSettings>;
    const toml::node* node = find(name);
    if (node == nullptr) return;
    const Reader outer = enter(*node, name);
    for (const auto& [entry_name, entry] : outer.table_) {
      T settings;
      settings.name = settings.array = entry_name.str();
      bool enabled = true;
      Reader reader = outer.enter(entry, settings.name);
      reader.key("enabled", enabled);
      if (reader.table_.contains("type")) draft_.given.insert(reader.prefix_ + "type");
      if (!enabled && kAreTasks) draft_.settings.disabled_tasks.insert(settings.name);
      if (!enabled) continue;
      schema::describe(reader, settings);
      reader.refuse_unknown_keys();
      if (settings.name.empty() || settings.name == "." ||
          settings.name.find_first_of({"/\0", 2}) != std::string::npos) {
        refuse("{}: \"{}\" cannot name one of the {}. Choose a plain name, and give the path as `array`.",
               origin_of(entry), settings.name, name);
      }
      // A task may be the one that a network adds by itself, which only `resolve` can tell.
      if (!kAreTasks && !reader.table_.contains("type"))
        refuse("{}: {}type is missing.", origin_of(entry), reader.prefix_);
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
    return {*node.as_table(), prefix_ + name + ".", folder_, draft_};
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

  void read(const toml::node& node, const char* name, double& value, schema::Real range,
            std::string_view otherwise = "") const {
    const auto number = node.is_number() ? node.value<double>() : std::nullopt;
    if (!number || !(*number >= range.least && *number <= range.most)) {
      reject(node, name, fmt::format("a number from {} to {}{}", range.least, range.most, otherwise));
    }
    value = *number;
  }

  void read(const toml::node& node, const char* name, double& value, schema::RealOrAuto rule) const {
    value = 0;
    if (node.value<std::string>() != "auto") read(node, name, value, rule.range, ", or \"auto\"");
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
  Draft& draft_;
  Words known_;
};

void check_layer_count(const std::vector<size_t>& hidden, const std::string& key, const std::string& origin) {
  if (hidden.empty() || hidden.size() > limits::kLayers) {
    refuse("{}: {}.hidden must list the sizes of 1 to {} layers, such as [200].", origin, key, limits::kLayers);
  }
}

Draft read_table(const toml::table& table, const fs::path& folder) {
  Draft draft;
  size_t version = 0;
  Reader reader(table, "", folder, draft);
  reader.key("format_version", version, schema::Whole{1, schema::kFormatVersion});
  schema::describe(reader, draft.settings);
  reader.refuse_unknown_keys();
  for (TaskSettings& task : draft.settings.tasks) {
    if (task.is_agreement()) draft.by_default("tasks." + task.name + ".array", task.array, "");
  }
  return draft;
}

/// The config may be of no use without its overrides, so nothing else in it is read.
std::tuple<ModelKind, Method, Activation> method_of(toml::table config) {
  name_model(config);
  Draft draft;
  Settings& settings = draft.settings;
  try {
    Reader(config, "", {}, draft).key("model", settings.model);
    if (const toml::table* table = config["finetune"].as_table()) {
      Reader finetune(*table, "finetune.", {}, draft);
      finetune.key("optimizer", settings.finetune.optimizer);
      finetune.key("activation", settings.finetune.activation);
    }
  } catch (const InputError&) {  // An override may mend it. If none does, it is refused with the other keys.
  }
  return {settings.model, settings.finetune.optimizer, settings.finetune.activation};
}

/// A config that states an earlier version is one that a release has stored.
toml::table parse_any_version(const std::string& text, const std::string& origin) {
  toml::table table = parse_toml(text, origin);
  const std::int64_t version = whole_number(table.get("format_version")).value_or(schema::kFormatVersion);
  if (std::cmp_greater(version, schema::kFormatVersion)) {
    refuse("{} has format version {}, and this manywing reads up to {}. Use a newer manywing.", origin, version,
           schema::kFormatVersion);
  }
  if (std::cmp_equal(version, schema::kFormatVersion)) return table;
  upgrade_stored_config(table);
  // Those releases wrote every key, whether the model used it or not.
  const auto idle = idle_keys(read_table(table, {}).settings);
  erase_keys(table, [&](const std::string& key) { return idle.contains(key); });
  return table;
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
  toml::table table = parse_any_version(config.toml, origin);
  const std::set<std::string> config_keys = keys_of(table);
  const auto written_method = method_of(table);
  std::set<std::string> overridden;
  for (const std::string& entry : config.overrides) overridden.merge(apply_override(table, entry));
  if (table["parallel"]["rate_scaling"]) {
    refuse(
        "parallel.rate_scaling is gone. Give parallel.rate_factor instead: batch_size / 100 for \"linear\", and the "
        "square root of that for \"sqrt\".");
  }
  if (fallbacks.resumed != nullptr) fill_from_run(table, *fallbacks.resumed);
  if (fallbacks.inherited != nullptr) fill_from_source(table, *fallbacks.inherited);
  name_model(table);

  Draft draft = read_table(table, config.path.parent_path());
  draft.written_method = written_method;
  draft.overridden = std::move(overridden);
  Settings& settings = draft.settings;
  settings.config_keys = config_keys;
  if (settings.views.empty()) {
    refuse("{} has no enabled view. Add one, such as [views.NAME] with type = \"real\".", origin);
  }
  // A stored config, which states its version, may be from before the limit.
  if (settings.views.size() > limits::kViews && !draft.given.contains("format_version"))
    refuse("{} has {} views, and the limit is {}. Join some in one array.", origin, settings.views.size(),
           limits::kViews);
  for (const ViewSettings& view : settings.views) check_layer_count(view.hidden, "views." + view.name, origin);
  if (draft.given.contains("joint.hidden")) check_layer_count(settings.joint.hidden, "joint", origin);
  return draft;
}

Settings with_evaluation_overrides(const Settings& stored, const Words& overrides) {
  const Draft draft = read_draft({to_toml(stored), {}, overrides});
  for (const std::string& key : draft.overridden) {
    if (!key.starts_with("evaluate.") && key != "data.memory")
      refuse("--set: {} is fixed by training. Only evaluate.* and data.memory can change here.", key);
  }
  return draft.settings;
}

}  // namespace manywing
