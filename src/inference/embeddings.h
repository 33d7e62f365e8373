#pragma once

#include "evaluation/similarity.h"
#include "inference/trained_model.h"
#include "storage/hdf5_file.h"

namespace manywing {

inline constexpr Format kEmbeddingFormat{"manywing-embedding", 1};

Vectors embedded_vectors(const TrainedModel& model, const Split& split);

/// Tells models apart by their parameters. `embed` leaves it in its output.
std::string mark_of(const TrainedModel& model);

/// Vectors that `embed` or any other program has written.
struct SavedEmbedding {
  /// `source` is an HDF5 file with /embedding, "FILE.h5:PATH", or a .npy file.
  explicit SavedEmbedding(const std::string& source);

  /// Refuses vectors that are not those of the split's rows, as far as their number and ids tell.
  void require_rows_of(const Split& split) const;
  /// Those of the rows that the split selects. It must have the vectors of just those rows, or of the whole split.
  Vectors vectors_of(const Split& split) const;
  /// Refuses vectors that the model cannot have made.
  void require_made_by(const TrainedModel& model) const;

  std::string where;
  Vectors vectors;
  Words ids;  ///< empty if it has none
  std::optional<std::string> model_mark;
};

}  // namespace manywing
