#include "evaluation/similarity.h"

#include <array>
#include <cmath>

#include "kernels/processor.h"
#include "kernels/products.h"
#include "kernels/vectors.h"

namespace manywing {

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

Similarity::Similarity(const Vectors& gallery) : gallery_(&gallery), workers_(std::min<size_t>(blas_threads(), 8)) {
  for (const RowStore& part : gallery.parts()) by_column_.push_back(part.is_sparse() ? part.transposed() : RowStore());
}

void Similarity::for_each_query(const Vectors& queries, std::span<const std::uint32_t> which,
                                const std::function<void(size_t, size_t, std::span<const float>)>& visit) const {
  // Enough queries at a time for a fast product, and few enough to bound the memory.
  constexpr size_t kMostScores = size_t{1} << 25;
  const size_t block_rows = std::clamp<size_t>(kMostScores / workers_ / std::max<size_t>(1, gallery_->rows()), 8, 128);
  std::vector<Matrix> scores(workers_, Matrix(0, gallery_->rows()));
  in_parallel((which.size() + block_rows - 1) / block_rows, workers_, [&](size_t worker, size_t block) {
    const size_t first = block * block_rows;
    scores[worker].resize_rows(std::min(block_rows, which.size() - first));
    const Window cosines = scores[worker].window();
    score(queries, which.subspan(first, cosines.rows), cosines);
    for (size_t q = 0; q < cosines.rows; ++q) visit(worker, first + q, cosines.row(q));
  });
}

std::vector<std::vector<Match>> Similarity::nearest(const Vectors& queries, std::span<const std::uint32_t> which,
                                                    size_t count, bool same_rows) const {
  std::vector<std::vector<Match>> all(which.size());
  std::vector<std::vector<Match>> candidates(workers_);
  for_each_query(queries, which, [&](size_t worker, size_t i, std::span<const float> cosines) {
    std::vector<Match>& best = candidates[worker];
    top_k(cosines, count + 1, best);
    if (same_rows) std::erase_if(best, [&](Match match) { return match.index == which[i]; });
    best.resize(std::min(best.size(), count));
    all[i] = best;
  });
  return all;
}

void Similarity::score(const Vectors& queries, std::span<const std::uint32_t> which, Window scores) const {
  for (size_t p = 0; p < by_column_.size(); ++p) {
    const Rows gallery = gallery_->parts()[p].window();
    RowStore block(gallery.columns(), gallery.is_sparse());
    for (const std::uint32_t row : which) block.append(queries.parts()[p].window(), row);
    if (!gallery.is_sparse()) {
      Multiplier(Engine::kTiles)
          .multiply_transposed(block.window().dense(), gallery.dense(), scores, p == 0 ? Write::kReplace : Write::kAdd);
      continue;
    }
    if (p == 0) fill(scores, 0);
    const Rows by_column = by_column_[p].window();
    for (size_t q = 0; q < which.size(); ++q) {
      block.window().for_each_nonzero(q, [&](size_t column, float weight) {
        by_column.for_each_nonzero(column, [&](size_t row, float value) { scores(q, row) += weight * value; });
      });
    }
  }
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
