#include <sys/stat.h>

#include "storage/files.h"

namespace manywing {

FileWatch::Stamp FileWatch::stamp_of(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

std::shared_ptr<FileWatch> FileWatch::of_open_file(const fs::path& path) {
  static std::map<std::pair<fs::path, std::int64_t>, std::weak_ptr<FileWatch>> by_path_and_inode;
  std::weak_ptr<FileWatch>& known = by_path_and_inode[{fs::canonical(path), stamp_of(path)[0]}];
  std::shared_ptr<FileWatch> watch = known.expired() ? std::make_shared<FileWatch>() : known.lock();
  watch->add(path, Reading::kHeldOpen);
  known = watch;
  return watch;
}

void FileWatch::add(const fs::path& path, Reading reading) {
  files_.try_emplace(fs::absolute(path), stamp_of(path), reading);
}

void FileWatch::require_unchanged() const {
  for (const auto& [path, entry] : files_) {
    const auto& [before, reading] = entry;
    const Stamp now = stamp_of(path);
    const bool is_other_file = now[0] != before[0];
    if (now == before || (is_other_file && reading == Reading::kHeldOpen)) continue;
    refuse("{} changed while it was in use. Run the command again once nothing is writing to it.", path.string());
  }
}

}  // namespace manywing
