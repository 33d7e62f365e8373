#pragma once

#include "storage/node.h"

namespace manywing {

/// For `main`, before any other use of HDF5: its clean-up at exit crashes on a file that a full disk left open.
void skip_hdf5_cleanup_at_exit();

/// Of the library that is loaded, such as "HDF5 1.10.8".
std::string hdf5_version();

/// The root group of a file, for reading. Once another program changes the file, reading it throws InputError.
Node open_hdf5(const fs::path& path);

/// The kind of a file that we write, and the version of that kind. They are attributes of the root group.
struct Format {
  const char* name;
  std::int64_t version;
};

/// The data files that we write. Those of others need no mark.
inline constexpr Format kDataFormat{"manywing-data", 1};

/// Whether the file is HDF5, and of this kind in any version.
bool has_format(const fs::path& path, Format format);

/// Refuses a file that has a `format_version` above `format`'s.
void require_readable_version(const Node& root, Format format);

/// Writes a new file through `fill`. `path` is replaced only if all of it succeeds.
void write_hdf5(const fs::path& path, Format format, const std::function<void(const Node&)>& fill);

/// Adds to a file through `fill`, which works on a copy. Another program's file keeps its own marks.
void extend_hdf5(const fs::path& path, Format format, const std::function<void(const Node&)>& fill);

/// The root of an empty file in memory. `name` stands for it in messages.
Node scratch_hdf5(const std::string& name);

/// A NumPy .npy file of numbers or booleans, as a data set that is read from the file as needed.
Node open_npy(const fs::path& path);

}  // namespace manywing
