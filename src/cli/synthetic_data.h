#pragma once

#include "storage/files.h"

namespace manywing {

/// Writes synthetic data in the shape of NUS-WIDE. A row depends only on the seed, its split and its number.
void generate_synthetic(const fs::path& path, size_t train_rows, size_t test_rows, std::uint64_t seed);

/// What `generate_synthetic` wrote, unless arrays have been added to it.
extern const FileKind kSyntheticFile;

}  // namespace manywing
