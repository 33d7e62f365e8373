#pragma once

#include "inference/sampler.h"
#include "storage/files.h"

namespace manywing {

extern const FileKind kSampleFile;

/// Writes /<view> for each view that is drawn, or a table if the name ends in .csv or .tsv. The root writes.
void write_samples(const Sampler& sampler, const SharedWork& work, const fs::path& out);

}  // namespace manywing
