#pragma once

#include "storage/hdf5_file.h"

namespace manywing {

/// The files of one run. Only the root rank has one. Nothing is created before `prepare`.
class RunFolder {
 public:
  /// Takes the folder's lock, if the folder exists.
  RunFolder(fs::path path, Warn warn);

  const fs::path& path() const { return path_; }
  fs::path config() const { return path_ / "config.toml"; }
  fs::path model() const { return path_ / "model.h5"; }
  fs::path metrics() const { return path_ / "metrics.json"; }
  fs::path report() const { return path_ / "report.html"; }
  fs::path log() const { return path_ / "log.jsonl"; }

  /// The newest checkpoint that `accept` takes. Damaged ones are passed over, with a warning.
  std::optional<Node> find_checkpoint(const std::function<bool(const Node&)>& accept);
  /// model.h5, unless it is missing or damaged.
  std::optional<Node> find_model();

  /// The run's own data file, which `import` makes under the name and in the format that it is given. A run that has
  /// begun refuses any other data than it has.
  fs::path take_data(const std::function<void(const fs::path&, Format)>& import);

  /// For a folder with no run to resume: refuses it if that would overwrite files of others. `input` is the user's
  /// config.
  void require_no_foreign_files(const fs::path& input) const;
  /// Makes the folder ready for writing, and writes the settings unless config.toml is the user's own.
  void prepare(const std::string& settings_toml);
  /// For a run that has training ahead of it: removes the metrics and the report, which say that it has finished.
  void withdraw_results() const;
  /// The name for the next checkpoint. `steps` counts from the start of the stage, and is empty at its end.
  fs::path next_checkpoint(const std::string& stage, std::optional<size_t> steps) const;
  /// Removes all checkpoints but the `keep` newest. Those that end a stage always stay: a run that is given more epochs
  /// goes back to them.
  void prune_checkpoints(size_t keep) const;

 private:
  struct Entry {
    size_t number;
    std::string label;
    fs::path path;
  };
  /// The newest first.
  std::vector<Entry> checkpoints() const;
  void lock();
  bool has_own_config() const;

  fs::path path_;
  Warn warn_;
  std::optional<FileLock> lock_;
  std::vector<fs::path> damaged_;
  bool model_is_damaged_ = false;
};

}  // namespace manywing
