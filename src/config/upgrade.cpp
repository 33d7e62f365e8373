#include <cmath>

#include "config/toml_tables.h"

namespace manywing {
namespace {

// The keys that came after version 1, with what the versions without them did. A release that changes the default of a
// key which stored configs may lack must list it here.
constexpr std::string_view kLaterKeys = R"(
  model = "dbn"
  precision = "float32"
  data = {test_fraction = 0, groups = ""}
  finetune = {activation = "sigmoid", schedule = "constant", sparse_updates = false}
  impute.rows = 0
)";
constexpr std::string_view kLaterViewKeys = R"(
  missing = "error"
  words = 0
  drop_view = 0
)";
constexpr std::string_view kLaterTaskKeys = R"(
  missing = "error"
  threshold = "f1"
)";

void fill_each(toml::table* list, std::string_view keys) {
  if (list == nullptr) return;
  for (auto& [name, entry] : *list) {
    if (entry.is_table()) fill_omitted(*entry.as_table(), toml::parse(keys));
  }
}

/// `rate_scaling` was a second factor on the rates.
void fold_rate_scaling(toml::table& parallel, double batch_size) {
  const double growth = batch_size / 100;
  const double factor = parallel["rate_factor"].value_or(1.0);
  if (parallel["rate_scaling"] == "linear") parallel.insert_or_assign("rate_factor", factor * growth);
  if (parallel["rate_scaling"] == "sqrt") parallel.insert_or_assign("rate_factor", factor * std::sqrt(growth));
  parallel.erase("rate_scaling");
}

}  // namespace

void upgrade_stored_config(toml::table& config) {
  fill_omitted(config, toml::parse(kLaterKeys));
  fill_each(config["views"].as_table(), kLaterViewKeys);
  fill_each(config["tasks"].as_table(), kLaterTaskKeys);
  // These two were stored as they were given, but not heeded.
  const auto finetune = config["finetune"];
  if (finetune["activation"] == "relu") apply_override(config, "pretrain.epochs=0");
  if (finetune["schedule"] == "linear" && finetune["optimizer"] != "cg") apply_override(config, "finetune.select=last");
  if (toml::table* parallel = config["parallel"].as_table())
    fold_rate_scaling(*parallel, config["batch_size"].value_or(100.0));
}

}  // namespace manywing
