#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>

namespace manywing {

/// Notices when another program changes files that are being read. Without it, the new bytes would be read by the old
/// layout, and a truncated file as zeros.
class FileWatch {
 public:
  /// A file that is held open may be renamed, removed or replaced by renaming, because its reader keeps the old one.
  enum class Reading { kByName, kHeldOpen };

  /// Notes how a file is now, or that it is absent, unless it is watched already.
  void add(const std::filesystem::path& path, Reading reading = Reading::kByName);
  /// Throws InputError, which names the file.
  void require_unchanged() const;

 private:
  /// The inode, the size, and the seconds and nanoseconds of the last change.
  using Stamp = std::array<std::int64_t, 4>;
  static Stamp stamp_of(const std::filesystem::path& path);

  std::map<std::filesystem::path, std::pair<Stamp, Reading>> files_;
};

}  // namespace manywing
