#include "similarity/similarity.h"

#include "core/random.h"
#include "kernels/cpu/vectors.h"
#include "kernels/engine_choice.h"
#include "kernels/processor.h"
#include "kernels/products.h"
#include "kernels/threads.h"

namespace manywing {
namespace {

/// The cosines of so many queries and rows of the gallery stay in the cache while the parts are added up.
constexpr size_t kMostQueries = 240;
constexpr size_t kGalleryRows = 512;

/// Enough queries at a time for a fast product, and few enough to bound the memory of their cosines.
size_t queries_for_whole_gallery(size_t gallery_rows) {
  constexpr size_t kMostScores = 12'000'000;
  return std::clamp<size_t>(kMostScores / std::max<size_t>(1, gallery_rows), 6, kMostQueries);
}

/// The cosines of some queries with as many rows of a tile, from `first` on, as `scores` has columns. The tile's sparse
/// parts are transposed.
void score_stretch(Engine engine, const std::vector<RowStore>& queries, std::span<const Rows> tile, size_t first,
                   Window scores) {
  for (size_t p = 0; p < queries.size(); ++p) {
    const Rows block = queries[p].window();
    if (!block.is_sparse()) {
      Multiplier(engine).multiply_transposed(block.dense(), tile[p].dense().slice_rows(first, scores.columns), scores,
                                             p == 0 ? Write::kReplace : Write::kAdd);
      continue;
    }
    if (p == 0) fill(scores, 0);
    for (size_t q = 0; q < block.rows(); ++q) {
      block.for_each_nonzero(q, [&](size_t column, float weight) {
        const std::span rows = tile[p].indices(column);
        const std::span values = tile[p].values(column);
        const auto start = static_cast<size_t>(std::ranges::lower_bound(rows, first) - rows.begin());
        for (size_t i = start; i < rows.size() && rows[i] - first < scores.columns; ++i)
          scores(q, rows[i] - first) += weight * values[i];
      });
    }
  }
}

/// Whether most rows of a sample are far from all the others in it. Even if the rows lie on a mere surface, those of a
/// gallery that is hundreds of times as large are then further apart than fixed point can move them.
bool lie_far_apart(const Vectors& gallery) {
  constexpr size_t kSampleRows = 256;
  constexpr float kNear = 0.98F;
  const std::vector<RowStore> sample = gallery.select(draw_rows(Key(0), gallery.rows(), kSampleRows), gallery);
  std::vector<RowStore> by_column;
  by_column.reserve(sample.size());
  std::vector<Rows> tile;
  for (const RowStore& part : sample)
    tile.push_back(part.is_sparse() ? by_column.emplace_back(transposed_sparse(part.window())).window()
                                    : part.window());
  Matrix cosines(kSampleRows, kSampleRows);
  score_stretch(Engine::kTiles, sample, tile, 0, cosines.window());
  size_t crowded = 0;
  for (size_t r = 0; r < kSampleRows; ++r) {
    cosines(r, r) = 0;
    crowded += std::ranges::max(cosines.row(r)) > kNear ? 1 : 0;
  }
  return crowded < kSampleRows / 4;
}

Engine engine_for(const Vectors& gallery, Cosines cosines) {
  constexpr size_t kLargeGallery = 5000;
  const bool may_round = cosines == Cosines::kClose && gallery.rows() > kLargeGallery;
  return may_round && is_fixed_point_faster() && lie_far_apart(gallery) ? Engine::kFixedPoint : Engine::kTiles;
}

}  // namespace

Similarity::Similarity(const Vectors& gallery, Cosines cosines, const std::shared_ptr<Gpu>& gpu)
    : gallery_(&gallery),
      on_gpu_(GpuCosines::of(gallery, gpu)),
      engine_(engine_for(gallery, cosines)),
      workers_(free_threads()),
      cosines_(workers_, Matrix(0, gallery.rows())) {
  for (const RowStore& part : gallery.parts())
    by_column_.push_back(part.is_sparse() ? transposed_sparse(part.window()) : RowStore());
}

double Similarity::working_memory(size_t gallery_rows) {
  constexpr size_t kWordsForRanking = 10;
  return static_cast<double>(blas_threads() * gallery_rows * sizeof(float) *
                             (queries_for_whole_gallery(gallery_rows) + kWordsForRanking));
}

void Similarity::in_query_blocks(const Vectors& queries, std::span<const std::uint32_t> which, size_t most,
                                 const std::function<void(size_t, size_t, const std::vector<RowStore>&)>& work) const {
  const size_t workers = std::min(workers_, free_threads());
  const size_t blocks = std::min(which.size(), divided_up(which.size(), most * workers) * workers);
  in_parallel(blocks, workers, [&](size_t worker, size_t block) {
    const size_t first = block * which.size() / blocks;
    const size_t end = (block + 1) * which.size() / blocks;
    const std::vector<RowStore> parts = queries.select(which.subspan(first, end - first), *gallery_);
    if (!parts.empty()) work(worker, first, parts);
  });
}

void Similarity::for_each_query(const Vectors& queries, std::span<const std::uint32_t> which, const Visit& visit) {
  const size_t rows = gallery_->rows();
  in_query_blocks(queries, which, queries_for_whole_gallery(rows), [&](size_t worker, size_t first, const auto& block) {
    if (cosines_[worker].rows() < block[0].rows()) {
      cosines_[worker].reserve_rows(queries_for_whole_gallery(rows));
      cosines_[worker].resize_rows(block[0].rows());
    }
    const Window cosines = cosines_[worker].top(block[0].rows());
    const auto keep = [&](size_t row, ConstWindow some) { copy(some, cosines.slice_columns(row, some.columns)); };
    on_gpu_ ? on_gpu_->write(block, cosines) : for_each_stretch(block, keep);
    for (size_t q = 0; q < cosines.rows; ++q) visit(worker, first + q, cosines.row(q));
  });
}

void Similarity::offer(const Vectors& queries, std::span<const std::uint32_t> which, size_t first_number,
                       std::span<BestMatches> best) const {
  const size_t most = on_gpu_ ? queries_for_whole_gallery(gallery_->rows()) : kMostQueries;
  in_query_blocks(queries, which, most, [&](size_t /*worker*/, size_t first, const auto& block) {
    if (on_gpu_) return on_gpu_->offer(block, first_number, best.subspan(first, block[0].rows()));
    for_each_stretch(block, [&](size_t row, ConstWindow cosines) {
      for (size_t q = 0; q < cosines.rows; ++q) best[first + q].add(cosines.row(q), first_number + row);
    });
  });
}

std::vector<std::vector<Match>> Similarity::nearest(const Vectors& queries, std::span<const std::uint32_t> which,
                                                    size_t count, bool same_rows) const {
  std::vector<BestMatches> best(which.size(), BestMatches(count + (same_rows ? 1 : 0)));
  offer(queries, which, 0, best);
  std::vector<std::vector<Match>> all(which.size());
  in_parallel_blocks(which.size(), kMostQueries, [&](size_t first, size_t size) {
    for (size_t i = first; i < first + size; ++i) {
      all[i] = std::move(best[i]).sorted();
      if (same_rows) leave_out(which[i], count, all[i]);
    }
  });
  return all;
}

void Similarity::for_each_stretch(const std::vector<RowStore>& queries, const StretchUse& use) const {
  std::vector<Rows> parts(queries.size());
  // A line more, so that the rows do not all fall into the same sets of the cache.
  Matrix stretch(queries[0].rows(), kGalleryRows + 16);
  const auto score_tile = [&](size_t start, size_t rows) {
    for (size_t first = 0; first < rows; first += kGalleryRows) {
      const Window cosines = stretch.window().slice_columns(0, std::min(kGalleryRows, rows - first));
      score_stretch(engine_, queries, parts, first, cosines);
      use(start + first, cosines);
    }
  };
  std::vector<RowStore> space(parts.size());
  for (const Vectors::Tile& tile : gallery_->tiles()) {
    for (size_t p = 0; p < parts.size(); ++p) {
      tile.for_search[p].read(space[p]);
      parts[p] = space[p].window();
    }
    score_tile(tile.first, tile.rows);
  }
  for (size_t p = 0; p < parts.size(); ++p)
    parts[p] = (queries[p].is_sparse() ? by_column_[p] : gallery_->parts()[p]).window();
  score_tile(gallery_->rows() - gallery_->held_rows(), gallery_->held_rows());
}

void leave_out(std::uint32_t row, size_t count, std::vector<Match>& matches) {
  std::erase_if(matches, [&](Match match) { return match.index == row; });
  matches.resize(std::min(matches.size(), count));
}

bool embeddings_coincide(ConstWindow embedding) {
  // Cosines in float32 cannot tell directions apart that are closer than this.
  constexpr float kSquaredDistance = 1e-6F;
  if (embedding.rows < 2) return false;
  Matrix unit(embedding);
  for (size_t r = 0; r < unit.rows(); ++r) normalize(unit.row(r));
  for (size_t r = 1; r < unit.rows(); ++r) {
    if (subtract(unit.row(r), unit.row(0), unit.row(r)) > kSquaredDistance) return false;
  }
  return true;
}

}  // namespace manywing
