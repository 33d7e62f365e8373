#pragma once

#include "inference/embeddings.h"
#include "manywing/results.h"

namespace manywing {

/// Rows to search with, or among.
struct EmbeddedRows {
  Vectors vectors;
  Words ids;
  std::vector<size_t> file_rows;
  /// Whether a row's number may stand for its id, as it may for the cells of a single-cell file.
  bool takes_row_numbers = false;
};

EmbeddedRows embed_rows(const TrainedModel& model, const Split& split);
/// With a split, the vectors must be of its rows, and take its ids if they have none.
EmbeddedRows saved_rows(SavedEmbedding saved, const std::optional<Split>& split);

/// For each query, its nearest rows of the gallery by cosine, the nearest first.
using Matches = std::vector<std::vector<Match>>;

Matches search_with_all(const EmbeddedRows& queries, const EmbeddedRows& gallery, size_t count);
/// The queries are the rows with these ids, and do not find themselves. `rows` are those of the gallery, which may have
/// been embedded from other views.
Matches search_with_ids(const Words& ids, const EmbeddedRows& rows, const EmbeddedRows& gallery, size_t count);

Neighbour neighbour_of(Match match, const EmbeddedRows& gallery);

}  // namespace manywing
