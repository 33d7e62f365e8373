#pragma once

#include <functional>

#include "core/bytes.h"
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

  /// Appends the rows that `pack` wrote, as they are.
  void append_packed(Unpacker& unpacker, size_t expected_rows);
  void pack(Bytes& bytes) const;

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

  using Visit = std::function<void(size_t worker, size_t i, std::span<float> cosines)>;
  /// Calls `visit` with the cosines of the row `which[i]` of `queries`, on several threads at once.
  void for_each_query(const Vectors& queries, std::span<const std::uint32_t> which, const Visit& visit);
  /// About the most memory that this takes for a gallery of so many rows, in bytes.
  static double working_memory(size_t gallery_rows);

  /// Offers the gallery to `best[i]` for each `which[i]`, with its rows numbered from `first_number`.
  void offer(const Vectors& queries, std::span<const std::uint32_t> which, size_t first_number,
             std::span<BestMatches> best) const;
  /// The `count` nearest rows for each of `which`, the nearest first. If the queries are of the `same_rows` as the
  /// gallery, a row does not find itself.
  std::vector<std::vector<Match>> nearest(const Vectors& queries, std::span<const std::uint32_t> which, size_t count,
                                          bool same_rows) const;

 private:
  /// Calls `work(worker, first, parts)` on blocks of up to `most` of the queries `which`, which the threads share.
  void in_query_blocks(const Vectors& queries, std::span<const std::uint32_t> which, size_t most,
                       const std::function<void(size_t, size_t, const std::vector<RowStore>&)>& work) const;
  /// The cosines of some queries with as many rows of the gallery, from `first` on, as `scores` has columns.
  void score(const std::vector<RowStore>& queries, size_t first, Window scores) const;

  const Vectors* gallery_;
  std::vector<RowStore> by_column_;  ///< of the sparse parts
  size_t workers_;
  std::vector<Matrix> cosines_;  ///< of each worker's block of queries
};

/// The first `count` of a row's matches, without the row itself.
void leave_out(std::uint32_t row, size_t count, std::vector<Match>& matches);

/// Whether the rows all point the same way, as when every hidden unit is saturated.
bool embeddings_coincide(ConstWindow embedding);

}  // namespace manywing
