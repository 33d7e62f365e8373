#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "core/descriptor.h"

namespace manywing {

namespace fs = std::filesystem;

/// Stops reading once it has `enough` bytes.
Bytes read_file(const fs::path& path, size_t enough = SIZE_MAX);
bool file_starts_with(const fs::path& path, std::string_view start);
bool have_same_content(const fs::path& first, const fs::path& second);
/// Afterwards `path` holds either its old content or all of the new, whenever the process or the machine stops.
void replace_file(const fs::path& path, std::string_view content);
/// The same, for content that `fill` hands to its argument a part at a time.
using Append = std::function<void(std::string_view)>;
void replace_file(const fs::path& path, const std::function<void(const Append&)>& fill);
/// Leaves a file that has this content untouched.
void replace_if_changed(const fs::path& path, std::string_view content);
void append_to_file(const fs::path& path, std::string_view content);
void make_folder(const fs::path& path);

/// A kind of file that we write. An output replaces only a file of its own kind, or an empty one.
struct FileKind {
  const char* name;  ///< such as "an embedding"
  std::function<bool(const fs::path& path)> matches;

  bool may_replace(const fs::path& path) const {
    return !fs::is_regular_file(path) || fs::is_empty(path) || matches(path);
  }
};

/// A temporary beside `target` that takes its place on `commit`, and is removed otherwise.
class Replacement {
 public:
  explicit Replacement(const fs::path& target);
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  const fs::path& temporary() const { return temporary_; }
  /// Whoever wrote the temporary must have synced and closed it: only that descriptor is sure to report a failed write.
  void commit();

  /// Removes the temporaries that killed processes left in a folder which nobody else is writing to.
  static void remove_leftovers(const fs::path& folder);

 private:
  fs::path target_;
  fs::path temporary_;
};

/// An exclusive lock that the system releases when its holder ends, however it ends.
class FileLock {
 public:
  enum class State { kHeld, kHeldByAnother, kUnsupported };

  explicit FileLock(const fs::path& path);

  State try_lock() const;
  /// Whether `path` still names its file.
  bool is_at(const fs::path& path) const { return file_.is_at(path); }

 private:
  Descriptor file_;
};

/// While it lives, no other manywing process holds one for the same file. It waits for its turn, and leaves nothing
/// behind. On a file system without locks it does nothing.
class WriteTurn {
 public:
  explicit WriteTurn(const fs::path& target);
  ~WriteTurn();
  WriteTurn(const WriteTurn&) = delete;
  WriteTurn& operator=(const WriteTurn&) = delete;

 private:
  fs::path path_;
  std::optional<FileLock> lock_;
};

/// Notices when another program changes files that are being read. Without it, the new bytes would be read by the old
/// layout, and a truncated file as zeros.
class FileWatch {
 public:
  /// A file that is held open may be renamed, removed or replaced by renaming, because its reader keeps the old one.
  enum class Reading { kByName, kHeldOpen };

  /// The one watch of a file that is held open. HDF5 reads a file that it has open already by the layout that it found
  /// then, so a second reader must know of all changes since.
  static std::shared_ptr<FileWatch> of_open_file(const fs::path& path);

  /// Notes how a file is now, or that it is absent, unless it is watched already.
  void add(const fs::path& path, Reading reading = Reading::kByName);
  /// Throws InputError, which names the file.
  void require_unchanged() const;

 private:
  /// The inode, the size, and the seconds and nanoseconds of the last change.
  using Stamp = std::array<std::int64_t, 4>;
  static Stamp stamp_of(const fs::path& path);

  std::map<fs::path, std::pair<Stamp, Reading>> files_;
};

}  // namespace manywing
