#pragma once

#include <span>
#include <vector>

#include "core/rows.h"

namespace manywing {

/// Vectors of length 1 or 0, kept as parts side by side so that a sparse view can stay sparse.
class Vectors {
 public:
  /// Appends rows: each part is scaled to unit length, and then the whole. For several views that is the baseline of
  /// Tran et al.; for one part, its plain cosine. `expected_rows` is how many there will be in the end, if known.
  void append(std::span<const Input> parts, size_t expected_rows = 0);
  void append(ConstView embedding, size_t expected_rows = 0);

  size_t rows() const { return parts_.empty() ? 0 : parts_[0].rows(); }
  const std::vector<RowStore>& parts() const { return parts_; }

 private:
  std::vector<RowStore> parts_;
};

/// Cosines with a gallery, for a block of queries at a time. The gallery must outlive it.
class Similarity {
 public:
  explicit Similarity(const Vectors& gallery);

  /// How many queries to take at a time: enough for a fast product, and few enough to bound the memory.
  size_t block_rows() const;
  /// [queries x gallery rows] for the rows `which` of `queries`. Valid until the next call.
  ConstView score(const Vectors& queries, std::span<const std::uint32_t> which);

 private:
  const Vectors* gallery_;
  std::vector<RowStore> by_column_;  ///< of the sparse parts
  Matrix scores_;
};

/// Whether the rows all point the same way, as when every hidden unit is saturated.
bool embeddings_coincide(ConstView embedding);

}  // namespace manywing
