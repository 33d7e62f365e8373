#pragma once

#include <functional>

#include "core/rows.h"
#include "kernels/sort.h"

namespace manywing {

/// Vectors of length 1 or 0, kept as parts side by side so that a sparse view can stay sparse.
class Vectors {
 public:
  /// Appends rows: each part is scaled to unit length, and then the whole. For several views that is the baseline of
  /// Tran et al.; for one part, its plain cosine. `expected_rows` is how many there will be in the end, if known.
  void append(std::span<const Input> parts, size_t expected_rows = 0);
  void append(ConstWindow embedding, size_t expected_rows = 0);

  size_t rows() const { return parts_.empty() ? 0 : parts_[0].rows(); }
  const std::vector<RowStore>& parts() const { return parts_; }

 private:
  std::vector<RowStore> parts_;
};

/// Cosines with a gallery, for a block of queries at a time. The gallery must outlive it.
class Similarity {
 public:
  explicit Similarity(const Vectors& gallery);

  /// How many threads `for_each_query` uses.
  size_t workers() const { return workers_; }

  /// Calls `visit(worker, i, cosines)` with the cosines of the row `which[i]` of `queries`, on several threads at once.
  void for_each_query(const Vectors& queries, std::span<const std::uint32_t> which,
                      const std::function<void(size_t, size_t, std::span<const float>)>& visit) const;

  /// The `count` nearest rows for each of `which`, the nearest first. If the queries are of the `same_rows` as the
  /// gallery, a row does not find itself.
  std::vector<std::vector<Match>> nearest(const Vectors& queries, std::span<const std::uint32_t> which, size_t count,
                                          bool same_rows) const;

 private:
  void score(const Vectors& queries, std::span<const std::uint32_t> which, Window scores) const;

  const Vectors* gallery_;
  std::vector<RowStore> by_column_;  ///< of the sparse parts
  size_t workers_;
};

/// Whether the rows all point the same way, as when every hidden unit is saturated.
bool embeddings_coincide(ConstWindow embedding);

}  // namespace manywing
