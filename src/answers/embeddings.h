#pragma once

#include "answers/passes.h"
#include "storage/hdf5_file.h"

namespace manywing {

inline constexpr Format kEmbeddingFormat{"manywing-embedding", 1};

/// Tells models apart by their parameters. `embed` leaves it in its output.
std::string mark_of(const TrainedModel& model);

/// Vectors that `embed` or any other program has written. They stay in their file until they are asked for.
class SavedEmbedding {
 public:
  /// `source` is an HDF5 file with /embedding, "FILE.h5:PATH", or a .npy file.
  explicit SavedEmbedding(const std::string& source);
  /// Vectors in memory.
  explicit SavedEmbedding(SharedArray array);

  size_t rows() const { return array_->rows(); }
  size_t dimensions() const { return array_->columns(); }
  /// Rows that have its ids, if it has any.
  const std::optional<Split>& with_ids() const { return with_ids_; }

  /// Those of the rising `rows`.
  Vectors read(std::span<const std::uint32_t> rows) const;
  /// Those of the rows that the split selects. It must have the vectors of just those rows, or of the whole split.
  Vectors vectors_of(const Split& split) const;

  /// Refuses vectors that are not those of the split's rows, as far as their number and ids tell.
  void require_rows_of(const Split& split) const;
  /// Refuses vectors that the model cannot have made.
  void require_made_by(const TrainedModel& model) const;

 private:
  std::shared_ptr<const Array> array_;
  std::optional<Split> with_ids_;
  std::optional<std::string> model_mark_;
};

/// The index of the first row whose id differs between two splits of the same length, if any does.
std::optional<size_t> first_other_id(const Split& one, const Split& other);

}  // namespace manywing
