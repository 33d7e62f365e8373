#pragma once

#include <functional>

#include "kernels/cpu/sort.h"
#include "kernels/engine.h"
#include "similarity/gpu_cosines.h"

namespace manywing {

/// Close cosines may be off by about 1e-5, if that is faster and the rows of a large gallery lie much further apart.
enum class Cosines { kExact, kClose };

/// Cosines with a gallery, for a block of queries at a time. The gallery must outlive it.
class Similarity {
 public:
  explicit Similarity(const Vectors& gallery, Cosines cosines = Cosines::kExact)
      : Similarity(gallery, cosines, gallery.gpu) {}
  /// With this GPU, or none, in place of the gallery's own.
  Similarity(const Vectors& gallery, Cosines cosines, const std::shared_ptr<Gpu>& gpu);

  /// How many threads `for_each_query` uses.
  size_t workers() const { return workers_; }

  using Visit = std::function<void(size_t worker, size_t i, std::span<float> cosines)>;
  /// Calls `visit` with the cosines of the row `which[i]` of `queries`, on several threads at once.
  void for_each_query(const Vectors& queries, std::span<const std::uint32_t> which, const Visit& visit);
  /// About the most memory that this takes for a gallery of so many rows, in bytes.
  static double working_memory(size_t gallery_rows);
  /// A sparse gallery takes so many times its size: it grows in leaps, and is held by column too.
  static constexpr double kSparseCopies = 3;
  /// What a ranking usually holds for the labels of a row.
  static constexpr double kLabelBytes = 100;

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
  /// Gets the cosines of the queries with some rows of the gallery, from `first` on.
  using StretchUse = std::function<void(size_t first, ConstWindow cosines)>;
  void for_each_stretch(const std::vector<RowStore>& queries, const StretchUse& use) const;

  const Vectors* gallery_;
  std::unique_ptr<GpuCosines> on_gpu_;
  Engine engine_;
  std::vector<RowStore> by_column_;  ///< of the sparse parts that are held in memory
  size_t workers_;
  std::vector<Matrix> cosines_;  ///< of each worker's block of queries
};

/// The first `count` of a row's matches, without the row itself.
void leave_out(std::uint32_t row, size_t count, std::vector<Match>& matches);

/// Whether the rows all point the same way, as when every hidden unit is saturated.
bool embeddings_coincide(ConstWindow embedding);

}  // namespace manywing
