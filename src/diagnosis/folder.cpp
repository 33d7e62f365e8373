// Trying what a run needs of its folder's file system.
#include <fcntl.h>
#include <mntent.h>
#include <unistd.h>

#include "core/console.h"
#include "core/random.h"
#include "diagnosis/findings.h"
#include "storage/files.h"

namespace manywing {
namespace {

fs::path nearest_folder(const fs::path& run_folder) {
  if (run_folder.empty()) refuse("The run folder has no name. Give --out RUN.");
  fs::path folder = fs::absolute(run_folder);
  for (std::error_code unreadable; !fs::exists(folder, unreadable);) folder = folder.parent_path();
  if (!fs::is_directory(folder)) refuse("{} is a file, but --out names the folder of a run.", folder.string());
  return fs::canonical(folder);
}

void time_writing(const fs::path& trial, FolderFindings& found) {
  Bytes content;  // Random, because some file systems compress.
  while (content.size() < kTrialBytes) pack(content, mix(content.size()));
  const Stopwatch watch;
  Descriptor file(trial, O_WRONLY, "write in", found.path);
  file.write(content);
  found.syncs = ::fsync(file.number()) == 0;
  file.close();
  found.write_seconds = watch.seconds();
}

/// NFS and Lustre can be mounted so that each host has locks of its own.
bool another_host_gets_lock(std::string trial, Collective& collective) {
  collective.broadcast(trial);
  bool gets_it = false;
  collective.together("trying a lock", [&] {
    const bool is_trying = !collective.is_root() && collective.place_on_host() == 0;
    if (is_trying && ::access(trial.c_str(), W_OK) == 0) gets_it = FileLock(trial).try_lock() == FileLock::State::kHeld;
  });
  return collective.largest(gets_it ? 1 : 0) > 0;
}

}  // namespace

std::string file_system_of(const fs::path& path) {
  std::error_code missing;
  const std::string inside = (fs::canonical(path, missing) / "").string();
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(::setmntent("/proc/self/mounts", "r"), ::endmntent);
  std::string type = "unknown";
  size_t longest = 0;
  while (const mntent* mount = mounts ? ::getmntent(mounts.get()) : nullptr) {
    const std::string top = (fs::path(mount->mnt_dir) / "").string();
    if (!inside.starts_with(top) || top.size() < longest) continue;
    longest = top.size();
    type = mount->mnt_type;
  }
  return type;
}

FolderFindings examine_folder(const fs::path& run_folder, Collective& collective) {
  FolderFindings found;
  std::optional<Replacement> trial;  // It is never committed.
  std::optional<FileLock> lock;
  collective.on_root("trying the run folder", [&] {
    found.path = nearest_folder(run_folder);
    if (::access(found.path.c_str(), W_OK) != 0) fail_on_file("write in", found.path);
    found.file_system = file_system_of(found.path);
    found.free_bytes = static_cast<double>(fs::space(found.path).available);
    time_writing(trial.emplace(found.path / "manywing-doctor").temporary(), found);
    if (lock.emplace(trial->temporary()).try_lock() != FileLock::State::kHeld)
      found.locks = FolderFindings::Locks::kNone;
  });
  if (another_host_gets_lock(trial ? trial->temporary() : "", collective))
    found.locks = FolderFindings::Locks::kOnlyWithinHost;
  return found;
}

}  // namespace manywing
