#pragma once

#include "storage/node.h"

namespace manywing {

/// By its signature, or by an extension such as .h5 or .h5ad.
bool is_hdf5(const fs::path& path);

/// The extension in lower case, before any ".gz".
std::string plain_extension(const fs::path& path);

/// Refuses a file of a well-known format that we do not read, by that format's name and with a way that works.
void refuse_foreign_format(const fs::path& path);
/// The same for HDF5 files whose arrays do not mean what they seem to.
void refuse_foreign_layout(const Node& root);
/// Refuses a name for a new HDF5 file that promises another format.
void refuse_foreign_name(const fs::path& out);

}  // namespace manywing
