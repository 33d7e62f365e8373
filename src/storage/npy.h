#pragma once

#include "storage/files.h"
#include "storage/node.h"

namespace manywing {

/// A NumPy .npy file of numbers or booleans, as a data set that is read from the file as needed.
Node open_npy(const fs::path& path);

}  // namespace manywing
