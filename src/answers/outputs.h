#pragma once

#include "answers/passes.h"
#include "answers/writer.h"
#include "similarity/kmeans.h"

namespace manywing {

// What each verb hands to the writer. The rows keep the file's order, and their ids.

extern const FileKind kEmbeddingFile;
extern const FileKind kClusterFile;
extern const FileKind kSampleFile;
extern const FileKind kFilledViewsFile;
/// It refers to the model.
FileKind prediction_file(const TrainedModel& model);

/// Writes /embedding.
void write_embedding(const TrainedModel& model, const Split& split, const SharedWork& work, bool unit_length,
                     const fs::path& out);
/// Writes /<task>/prediction and /<task>/scores for each task.
void write_predictions(const TrainedModel& model, const Split& split, const SharedWork& work, const fs::path& out,
                       const Warn& warn);
/// Writes /cluster.
void write_clusters(const Groups& clusters, const Split& split, const fs::path& out);
// These two write /<view> for each output.
void write_samples(const ViewRows& rows, const SharedWork& work, const fs::path& out);
void write_filled_views(const ViewRows& rows, const SharedWork& work, const fs::path& out);

}  // namespace manywing
