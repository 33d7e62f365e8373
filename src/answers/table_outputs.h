#pragma once

#include "answers/passes.h"
#include "similarity/kmeans.h"
#include "storage/files.h"

namespace manywing {

// The outputs of `embed`, `predict` and `cluster` as text: a header, and a line for each row that starts with its id.

/// Whether its name ends in .csv or .tsv.
bool names_table(const fs::path& out);
std::string_view separator_for(const fs::path& out);

bool is_embedding_table(const fs::path& path);
bool is_prediction_table(const fs::path& path);
bool is_cluster_table(const fs::path& path);

void write_embedding_table(const TrainedModel& model, const Split& split, const SharedWork& work, bool unit_length,
                           const fs::path& out);
void write_prediction_table(const TrainedModel& model, const Split& split, const SharedWork& work, const fs::path& out);
void write_cluster_table(const Groups& clusters, const Split& split, const fs::path& out);

}  // namespace manywing
