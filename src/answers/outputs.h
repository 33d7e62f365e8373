#pragma once

#include "answers/passes.h"
#include "similarity/kmeans.h"
#include "storage/files.h"

namespace manywing {

extern const FileKind kEmbeddingFile;
extern const FileKind kPredictionFile;
extern const FileKind kClusterFile;

// These three keep the rows in the file's order, and copy the split's `ids`. A name that ends in .csv or .tsv gets a
// table. Where ranks share the work, the root writes.

/// Writes /embedding.
void write_embedding(const TrainedModel& model, const Split& split, const SharedWork& work, bool unit_length,
                     const fs::path& out);
/// Writes /<task>/scores and /<task>/prediction for each task.
void write_predictions(const TrainedModel& model, const Split& split, const SharedWork& work, const fs::path& out);
/// Writes /cluster.
void write_clusters(const Groups& clusters, const Split& split, const fs::path& out);

}  // namespace manywing
