#include "storage/file_marks.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <cerrno>

namespace manywing {
namespace {

constexpr const char* kMarkAttribute = "user.manywing";

std::string mark_for(const fs::path& path, std::string_view kind) {
  struct stat now {};
  ::stat(path.c_str(), &now);
  return fmt::format("{} {} {}.{:09}", kind, now.st_size, now.st_mtim.tv_sec, now.st_mtim.tv_nsec);
}

}  // namespace

void mark_file(const fs::path& path, std::string_view kind) {
  const std::string mark = mark_for(path, kind);
  ::setxattr(path.c_str(), kMarkAttribute, mark.data(), mark.size(), 0);
}

FileMark mark_on(const fs::path& path, std::string_view kind) {
  std::array<char, 256> mark{};
  if (::getxattr(path.c_str(), kMarkAttribute, mark.data(), mark.size() - 1) < 0)
    return errno == ENOTSUP ? FileMark::kImpossible : FileMark::kNone;
  return mark.data() == mark_for(path, kind) ? FileMark::kOwn : FileMark::kOther;
}

}  // namespace manywing
