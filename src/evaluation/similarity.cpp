#include "evaluation/similarity.h"

#include <array>
#include <cmath>

#include "core/row_exchange.h"
#include "kernels/processor.h"
#include "kernels/products.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

/// The cosines of so many queries and rows of the gallery stay in the cache while the parts are added up.
constexpr size_t kMostQueries = 120;
constexpr size_t kGalleryRows = 1024;

size_t usable_workers() { return std::min<size_t>(blas_threads(), 8); }

/// Enough queries at a time for a fast product, and few enough to bound the memory of their cosines.
size_t queries_for_whole_gallery(size_t gallery_rows) {
  constexpr size_t kMostScores = 12'000'000;
  return std::clamp<size_t>(kMostScores / std::max<size_t>(1, gallery_rows), 6, kMostQueries);
}

}  // namespace

void Vectors::append(std::span<const Input> parts, size_t expected_rows) {
  for (size_t p = parts_.size(); p < parts.size(); ++p) {
    parts_.emplace_back(parts[p].values.columns(), parts[p].values.is_sparse()).reserve(expected_rows, 0);
  }
  for (size_t r = 0; r < parts[0].values.rows(); ++r) {
    const size_t row = rows();
    float filled = 0;
    for (size_t p = 0; p < parts.size(); ++p) {
      parts_[p].append(parts[p].values, r);
      normalize(parts_[p].values(row));
      filled += all_within(parts_[p].values(row), 0) ? 0 : 1;
    }
    if (filled <= 1) continue;
    for (RowStore& part : parts_) scale(part.values(row), 1 / std::sqrt(filled));
  }
}

void Vectors::append(ConstWindow embedding, size_t expected_rows) {
  append(std::array{Input{embedding, {}}}, expected_rows);
}

void Vectors::append_packed(Unpacker& unpacker, size_t expected_rows) {
  for (size_t p = 0, count = unpacker.take<size_t>(); p < count; ++p) {
    const RowStore rows = take_rows(unpacker);
    if (p == parts_.size()) parts_.emplace_back(rows.columns(), rows.is_sparse()).reserve(expected_rows, 0);
    parts_[p].append(rows.window());
  }
}

void Vectors::pack(Bytes& bytes) const {
  manywing::pack(bytes, parts_.size());
  for (const RowStore& part : parts_) pack_rows(bytes, part.window());
}

Similarity::Similarity(const Vectors& gallery)
    : gallery_(&gallery), workers_(usable_workers()), cosines_(workers_, Matrix(0, gallery.rows())) {
  for (const RowStore& part : gallery.parts()) by_column_.push_back(part.is_sparse() ? part.transposed() : RowStore());
}

double Similarity::working_memory(size_t gallery_rows) {
  constexpr size_t kWordsForRanking = 7;
  return static_cast<double>(usable_workers() * gallery_rows * sizeof(float) *
                             (queries_for_whole_gallery(gallery_rows) + kWordsForRanking));
}

void Similarity::in_query_blocks(const Vectors& queries, std::span<const std::uint32_t> which, size_t most,
                                 const std::function<void(size_t, size_t, const std::vector<RowStore>&)>& work) const {
  const size_t blocks = std::min(which.size(), (which.size() + most * workers_ - 1) / (most * workers_) * workers_);
  in_parallel(blocks, workers_, [&](size_t worker, size_t block) {
    const size_t first = block * which.size() / blocks;
    const size_t end = (block + 1) * which.size() / blocks;
    std::vector<RowStore> parts;
    for (size_t p = 0; p < by_column_.size(); ++p) {
      RowStore& own = parts.emplace_back(gallery_->parts()[p].columns(), gallery_->parts()[p].is_sparse());
      for (size_t i = first; i < end; ++i) own.append(queries.parts()[p].window(), which[i]);
    }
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
    for (size_t row = 0; row < rows; row += kGalleryRows)
      score(block, row, cosines.slice_columns(row, std::min(kGalleryRows, rows - row)));
    for (size_t q = 0; q < cosines.rows; ++q) visit(worker, first + q, cosines.row(q));
  });
}

void Similarity::offer(const Vectors& queries, std::span<const std::uint32_t> which, size_t first_number,
                       std::span<BestMatches> best) const {
  const size_t rows = gallery_->rows();
  in_query_blocks(queries, which, kMostQueries, [&](size_t /*worker*/, size_t first, const auto& block) {
    // A line more, so that the rows do not all fall into the same sets of the cache.
    Matrix space(block[0].rows(), kGalleryRows + 16);
    for (size_t row = 0; row < rows; row += kGalleryRows) {
      const Window cosines = space.window().slice_columns(0, std::min(kGalleryRows, rows - row));
      score(block, row, cosines);
      for (size_t q = 0; q < cosines.rows; ++q) best[first + q].add(cosines.row(q), first_number + row);
    }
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

void Similarity::score(const std::vector<RowStore>& queries, size_t first, Window scores) const {
  for (size_t p = 0; p < queries.size(); ++p) {
    const Rows block = queries[p].window();
    if (!block.is_sparse()) {
      const ConstWindow gallery = gallery_->parts()[p].window().dense().slice_rows(first, scores.columns);
      Multiplier(Engine::kTiles)
          .multiply_transposed(block.dense(), gallery, scores, p == 0 ? Write::kReplace : Write::kAdd);
      continue;
    }
    if (p == 0) fill(scores, 0);
    const Rows by_column = by_column_[p].window();
    for (size_t q = 0; q < block.rows(); ++q) {
      block.for_each_nonzero(q, [&](size_t column, float weight) {
        const std::span rows = by_column.indices(column);
        const std::span values = by_column.values(column);
        const auto start = static_cast<size_t>(std::ranges::lower_bound(rows, first) - rows.begin());
        for (size_t i = start; i < rows.size() && rows[i] - first < scores.columns; ++i)
          scores(q, rows[i] - first) += weight * values[i];
      });
    }
  }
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
