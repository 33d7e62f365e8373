#include "evaluation/similarity.h"

#include <array>
#include <cmath>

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

void Vectors::append(ConstView embedding, size_t expected_rows) {
  append(std::array{Input{embedding, {}}}, expected_rows);
}

Similarity::Similarity(const Vectors& gallery) : gallery_(&gallery), scores_(0, gallery.rows()) {
  for (const RowStore& part : gallery.parts()) by_column_.push_back(part.is_sparse() ? part.transposed() : RowStore());
}

size_t Similarity::block_rows() const {
  constexpr size_t kMostScores = size_t{1} << 25;
  return std::clamp<size_t>(kMostScores / std::max<size_t>(1, gallery_->rows()), 8, 256);
}

ConstView Similarity::score(const Vectors& queries, std::span<const std::uint32_t> which) {
  scores_.resize_rows(which.size());
  for (size_t p = 0; p < by_column_.size(); ++p) {
    const Rows gallery = gallery_->parts()[p].view();
    RowStore block(gallery.columns(), gallery.is_sparse());
    for (const std::uint32_t row : which) block.append(queries.parts()[p].view(), row);
    if (!gallery.is_sparse()) {
      Multiplier().multiply_transposed(block.view().dense(), gallery.dense(), scores_.view(),
                                       p == 0 ? Write::kReplace : Write::kAdd);
      continue;
    }
    if (p == 0) fill(scores_.view(), 0);
    const Rows by_column = by_column_[p].view();
    for (size_t q = 0; q < which.size(); ++q) {
      const auto scores = scores_.row(q);
      block.view().for_each_nonzero(q, [&](size_t column, float weight) {
        by_column.for_each_nonzero(column, [&](size_t row, float value) { scores[row] += weight * value; });
      });
    }
  }
  return scores_.view();
}

bool embeddings_coincide(ConstView embedding) {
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
