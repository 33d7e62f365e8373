#pragma once

#include "config/settings.h"
#include "manywing/config.h"

namespace manywing {

/// Stored settings, as TOML, that fill in what a config omits. Neither adds a view or a task.
struct Fallbacks {
  std::string resumed;    ///< of the run that is being resumed: any key
  std::string inherited;  ///< of the model named by `init_from`: the keys that shape its layers
};

/// What a config says, before `resolve` has filled in the defaults that depend on something.
struct Draft {
  Settings settings;
  std::set<std::string> given;  ///< such as "views.bow.hidden"
};

/// Checks each key by itself. The names of transforms are checked by the code that owns their table.
Draft read_draft(const Config& config, const Fallbacks& fallbacks = {});

/// What the defaults need to know of the data.
struct DataFacts {
  size_t rows = 0;  ///< of /train, or of a data set without splits
  bool has_splits = true;
  bool has_validation = false;
  bool has_test = false;
};

/// How many of the rows are drawn for validation and for testing.
struct HeldOut {
  size_t validation = 0;
  size_t test = 0;
};
HeldOut held_out_rows(const DataSettings& settings, const DataFacts& data);

/// What `batch_size = "auto"` needs to know of the job.
struct RankFacts {
  size_t ranks = 1;
  size_t team_size = 1;  ///< how many can share one copy of the parameters
};

/// Fills in every default that depends on other settings, on the data or on the ranks, and refuses settings that do not
/// go together.
Settings resolve(Draft draft, const DataFacts& data, const RankFacts& job = {});

/// Reads settings that were resolved before, as a model file has them.
inline Settings stored_settings(const Config& config) { return resolve(read_draft(config), {}); }

/// A model's settings with "KEY=VALUE" entries on top, which may change only how it is evaluated.
Settings with_evaluation_overrides(const Settings& stored, const Words& overrides);

}  // namespace manywing
