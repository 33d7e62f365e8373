#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/bytes.h"

namespace manywing {

namespace fs = std::filesystem;

/// Stops reading once it has `enough` bytes.
Bytes read_file(const fs::path& path, size_t enough = SIZE_MAX);
/// Afterwards `path` holds either its old content or all of the new, whenever the process or the machine stops.
void replace_file(const fs::path& path, std::string_view content);
/// Leaves a file that has this content untouched.
void replace_if_changed(const fs::path& path, std::string_view content);
void append_to_file(const fs::path& path, std::string_view content);
void make_folder(const fs::path& path);

/// A temporary beside `target` that takes its place on `commit`, and is removed otherwise.
class Replacement {
 public:
  explicit Replacement(const fs::path& target);
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  const fs::path& temporary() const { return temporary_; }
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
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  State try_lock() const;

 private:
  int descriptor_;
};

}  // namespace manywing
