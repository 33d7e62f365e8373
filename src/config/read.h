#pragma once

#include <tuple>

#include "config/settings.h"
#include "manywing/config.h"

namespace manywing {

/// What a config says, before `resolve` has filled in the defaults that depend on something.
struct Draft {
  Settings settings;
  std::set<std::string> given;       ///< the keys that need no default, such as "views.bow.hidden"
  std::set<std::string> overridden;  ///< those of them that overrides gave
  /// What the config chooses by itself, without the overrides.
  std::tuple<ModelKind, Method, Activation> written_method;
  size_t dimensions = 0;  ///< if not 0, it replaces the last of `joint.hidden`, whether that is given or not

  template <class T>
  void by_default(const std::string& key, T& setting, std::type_identity_t<T> value) const {
    if (!given.contains(key)) setting = std::move(value);
  }
  /// For a default that has to read the data.
  template <class T, class Choose>
  void by_measuring(const std::string& key, T& setting, const Choose& choose) const {
    if (!given.contains(key)) setting = choose();
  }
};

/// Stored settings that fill in what a config omits. Neither adds a view, or a task with weights.
struct Fallbacks {
  const Settings* resumed = nullptr;    ///< of the run that goes on
  const Settings* inherited = nullptr;  ///< of the model named by `init_from`
};

/// Checks each key by itself. The names of transforms are checked by the code that owns their table.
Draft read_draft(const Config& config, const Fallbacks& fallbacks = {});

/// Reads settings that any release has resolved, as a model file has them. No default of today touches them.
inline Settings stored_settings(const Config& config) { return read_draft(config).settings; }

/// A model's settings with "KEY=VALUE" entries on top, which may change only how it is evaluated.
Settings with_evaluation_overrides(const Settings& stored, const Words& overrides);

}  // namespace manywing
