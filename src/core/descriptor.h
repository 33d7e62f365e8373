#pragma once

#include <cerrno>
#include <filesystem>

#include "core/bytes.h"

namespace manywing {

/// Throws the system's error. A wrong path is the user's to mend, and so an InputError; a full or failing disk is not.
[[noreturn]] void fail_on_file(std::string_view verb, const std::filesystem::path& path, int error = errno);

/// An open file. Its errors say "Cannot `verb` `shown`", so that they never name a temporary.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags, std::string_view verb, std::filesystem::path shown);
  /// Takes over one that is open for writing.
  Descriptor(int number, std::filesystem::path shown) : number_(number), verb_("write"), shown_(std::move(shown)) {}
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }
  /// Whether `path` still names its file.
  bool is_at(const std::filesystem::path& path) const;

  void write(std::string_view content) const;
  void write_at(size_t offset, std::string_view content) const;
  /// Stops once it has `enough` bytes.
  Bytes read(size_t enough) const;
  /// Fills `space`, or as much of it as the file has left. Returns the number of bytes.
  size_t read_at(size_t offset, std::span<char> space) const;

  void sync() const;
  /// NFS and Lustre may report a full quota only here.
  void close();

 private:
  size_t moved(ssize_t count) const;

  int number_;
  std::string_view verb_;
  std::filesystem::path shown_;
};

}  // namespace manywing
