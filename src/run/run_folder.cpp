#include "run/run_folder.h"

#include <charconv>
#include <thread>

#include "report/report.h"
#include "storage/sealed_file.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

constexpr std::string_view kEndMark = "-end";
constexpr std::string_view kConfigMark = "# Every setting of this run, as manywing resolved it.\n";
constexpr long kNumberDigits = 6;
/// A data file like any other, but the run's to replace.
constexpr Format kRunDataFormat{"manywing-run-data", 1};

}  // namespace

RunFolder::RunFolder(fs::path path, Warn warn) : path_(std::move(path)), warn_(std::move(warn)) {
  if (path_.empty()) refuse("The run folder has no name. Give --out RUN.");
  if (!fs::exists(path_)) return;
  if (!fs::is_directory(path_)) refuse("{} is a file, but --out names the folder of a run.", path_.string());
  lock();
}

void RunFolder::lock() {
  // A killed job's rank 0 may take a moment to go.
  constexpr int kTries = 30;
  lock_.emplace(path_ / ".lock");
  FileLock::State state = lock_->try_lock();
  for (int tries = 1; state == FileLock::State::kHeldByAnother; ++tries, state = lock_->try_lock()) {
    if (tries == kTries)
      refuse("Another job is writing to {}. Wait for it to end, or give another --out.", path_.string());
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  if (state == FileLock::State::kUnsupported) {
    warn_(fmt::format("{} is on a file system without locks, so nothing stops a second job from writing there.",
                      path_.string()));
  }
}

std::vector<RunFolder::Entry> RunFolder::checkpoints() const {
  std::vector<Entry> entries;
  if (!fs::is_directory(path_ / "checkpoints")) return entries;
  for (const auto& file : fs::directory_iterator(path_ / "checkpoints")) {
    const std::string stem = file.path().stem();
    size_t number = 0;
    const auto [rest, error] = std::from_chars(stem.data(), stem.data() + stem.size(), number);
    if (file.path().extension() == ".h5" && error == std::errc() && rest - stem.data() >= kNumberDigits && *rest == '-')
      entries.push_back({number, rest + 1, file.path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::number);
  return entries;
}

std::optional<Node> RunFolder::find_checkpoint(const std::function<bool(const Node&)>& accept) {
  for (const Entry& entry : checkpoints()) {
    if (std::ranges::count(damaged_, entry.path) > 0) continue;
    try {
      Node file = open_sealed(entry.path);
      if (accept(file)) return file;
    } catch (const DamagedFile& error) {
      warn_(fmt::format("{} It is skipped.", error.what()));
      damaged_.push_back(entry.path);
    }
  }
  return std::nullopt;
}

std::optional<Node> RunFolder::find_model() {
  try {
    if (!model_is_damaged_ && fs::exists(model())) return open_sealed(model());
  } catch (const DamagedFile& error) {
    model_is_damaged_ = true;
    warn_(error.what());
  }
  return std::nullopt;
}

fs::path RunFolder::take_data(const std::function<void(const fs::path&, Format)>& import) {
  fs::path data = path_ / kImportedFile;
  if (fs::exists(data) && !has_format(data, kRunDataFormat))
    refuse("{} is not part of a manywing run, and would be overwritten. Move it, or give another --out.",
           data.string());
  make_folder(path_);
  if (!lock_) lock();
  const fs::path fresh = path_ / ".importing.h5";
  fs::remove(fresh);
  import(fresh, kRunDataFormat);
  const bool has_begun = !checkpoints().empty() || fs::exists(model());
  if (!has_begun || !fs::exists(data)) {
    fs::rename(fresh, data);
    return data;
  }
  const bool is_same = have_same_content(fresh, data);
  fs::remove(fresh);
  if (!is_same) {
    refuse(
        "{} holds a run on other data: the files, or the flags that read them, have changed. Give another --out. To "
        "resume the run on the data that it has, train {}.",
        path_.string(), config().string());
  }
  return data;
}

bool RunFolder::has_own_config() const { return fs::exists(config()) && file_starts_with(config(), kConfigMark); }

void RunFolder::require_no_foreign_files(const fs::path& input) const {
  if (has_own_config()) return;
  std::vector<fs::path> files{config(), model(), metrics(), log()};
  for (const Entry& entry : checkpoints()) files.push_back(entry.path);
  for (const fs::path& file : files) {
    std::error_code missing;
    if (!fs::exists(file) || fs::equivalent(file, input, missing)) continue;
    // A run from the user's own config.toml may have been killed before its first checkpoint.
    if (file == log() && (fs::is_empty(file) || file_starts_with(file, "{\"format_version\""))) continue;
    refuse("{} is not part of a sound manywing run, and would be overwritten. Move it, or give another --out.",
           file.string());
  }
}

void RunFolder::prepare(const std::string& settings_toml) {
  make_folder(path_ / "checkpoints");
  if (!lock_) {
    lock();
    if (!checkpoints().empty())
      refuse("Another job has just written to {}. Run again, or give another --out.", path_.string());
  }
  Replacement::remove_leftovers(path_);
  Replacement::remove_leftovers(path_ / "checkpoints");
  // Out of the way, so that they never count among the checkpoints that are kept.
  for (const fs::path& file : damaged_) fs::rename(file, fs::path(file) += ".damaged");
  damaged_.clear();
  if (!fs::exists(config()) || has_own_config()) replace_if_changed(config(), std::string(kConfigMark) + settings_toml);
}

void RunFolder::withdraw_results() const {
  fs::remove(metrics());
  if (fs::is_regular_file(report()) && kReportFile.matches(report())) fs::remove(report());
}

fs::path RunFolder::next_checkpoint(const std::string& stage, std::optional<size_t> steps) const {
  const std::vector<Entry> older = checkpoints();
  const std::string label = stage + (steps ? fmt::format("-step{}", *steps) : std::string(kEndMark));
  return path_ / "checkpoints" / fmt::format("{:06}-{}.h5", older.empty() ? 1 : older.front().number + 1, label);
}

void RunFolder::prune_checkpoints(size_t keep) const {
  const std::vector<Entry> all = checkpoints();
  std::set<std::string> seen;
  for (size_t age = 0; age < all.size(); ++age) {
    const bool is_latest_end = seen.insert(all[age].label).second && all[age].label.ends_with(kEndMark);
    if (age >= keep && !is_latest_end) fs::remove(all[age].path);
  }
}

}  // namespace manywing
