#pragma once

#include "storage/files.h"

// A table has no room to say who wrote it, and a user's own may look just like one of ours. So that is noted beside
// its content, in an extended attribute of the file.
namespace manywing {

enum class FileMark {
  kOwn,        ///< it was marked as this kind, and has not changed since
  kOther,      ///< it was marked as another kind, or has changed
  kNone,       ///< as on a user's file, and on a plain copy of ours
  kImpossible  ///< its file system keeps no marks
};

/// Does nothing where that is impossible.
void mark_file(const fs::path& path, std::string_view kind);
FileMark mark_on(const fs::path& path, std::string_view kind);

}  // namespace manywing
