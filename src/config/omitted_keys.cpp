#include "config/omitted_keys.h"

#include "config/write.h"

namespace manywing {
namespace {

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

bool implies_model(const std::string& key) { return key == "finetune.activation" || key.starts_with("pretrain."); }

}  // namespace

void name_model(toml::table& config) {
  const auto activation = config["finetune"]["activation"];
  const bool is_pretrained = std::ranges::any_of(keys_of(config), [&](const std::string& key) {
    return key.starts_with("pretrain.") && (key != "pretrain.epochs" || config["pretrain"]["epochs"] != 0);
  });
  config.insert("model", (activation ? activation == "sigmoid" : is_pretrained) ? "dbn" : "network");
}

void fill_from_run(toml::table& config, const Settings& run) {
  std::set<std::string> deleted = run.config_keys;
  for (const std::string& key : keys_of(config)) deleted.erase(key);
  // A run keeps what was chosen at its start, whatever the ranks are now.
  if (config["batch_size"] == "auto") config.erase("batch_size");
  const bool may_be_another_model = deleted.contains("model") || std::ranges::any_of(deleted, implies_model);
  toml::table stored = parse_toml(to_toml(run), "the stored config");
  erase_keys(stored, [&](const std::string& key) {
    return deleted.contains(key) || (may_be_another_model && (key == "model" || implies_model(key)));
  });

  // The task that a network has added by itself keeps its keys too, so it needs a table.
  Words added(run.disabled_tasks.begin(), run.disabled_tasks.end());
  for (const TaskSettings& task : run.tasks) {
    if (run.is_network() && !task.has_head()) added.push_back(task.name);
  }
  for (const std::string& name : added) {
    if (deleted.contains("tasks." + name + ".type") || deleted.contains("tasks." + name + ".enabled")) continue;
    config.emplace<toml::table>("tasks");
    if (toml::table* tasks = config["tasks"].as_table()) tasks->emplace<toml::table>(name);
  }
  fill_omitted(config, stored);
}

void fill_from_source(toml::table& config, const Settings& source) {
  const Words shaping{".transform", ".missing",    ".exclude", ".words",      ".dates",
                      ".hidden",    ".activation", ".bins",    ".word_pairs", "members"};
  toml::table stored = parse_toml(to_toml(source), "the config of init_from");
  erase_keys(stored, [&](const std::string& key) { return key.starts_with("tasks."); });
  // The config of a DBN has no such key.
  for (const ViewSettings& view : source.views) stored["views"][view.name].as_table()->emplace("bins", 0);
  drop_views_of_other_types(stored, config);
  erase_keys(stored, [&](const std::string& key) {
    return std::ranges::none_of(shaping, [&](const std::string& end) { return key.ends_with(end); });
  });
  fill_omitted(config, stored);
}

}  // namespace manywing
