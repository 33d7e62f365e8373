#include "kernels/cpu/packed_factors.h"

#include "kernels/cpu/dense_products.h"
#include "kernels/cpu/packing.h"

namespace manywing {
namespace {

constexpr size_t kTermDepth = kMostPairedDepth;

}  // namespace

size_t PackedFactors::terms() const { return divided_up(depth_, kTermDepth); }

size_t PackedFactors::depth_of(size_t index) const { return std::min(kTermDepth, depth_ - index * kTermDepth); }

size_t PackedFactors::right_words(size_t depth) const {
  return (is_bfloat16(engine_) ? pair_stride(depth) : depth) * packed_stride(columns_);
}

size_t PackedFactors::term_words(size_t depth) const {
  const size_t left =
      is_bfloat16(engine_) ? (rows_ + kLine) * pair_stride(depth) : rounded_up(rows_, block_width()) * depth;
  return right_words(depth) + rounded_up(left, kLine);
}

size_t PackedFactors::words() const {
  return depth_ / kTermDepth * term_words(kTermDepth) + term_words(depth_ % kTermDepth);
}

void PackedFactors::pack(ConstWindow left, ConstWindow right, float* words) const {
  const size_t stride = packed_stride(columns_);
  for (size_t index = 0; index < terms(); ++index, words += term_words(kTermDepth)) {
    const size_t depth = depth_of(index);
    const ConstWindow left_part = left.slice_rows(index * kTermDepth, depth);
    const ConstWindow right_part = right.slice_rows(index * kTermDepth, depth);
    float* const left_words = words + right_words(depth);
    if (columns_ < kLine) std::fill(words, left_words, 0.0F);
    if (is_bfloat16(engine_)) {
      pair_right_factor(engine_, {right_part}, words, stride);
      pair_left_factor(engine_, {left_part, true}, left_words);
      continue;
    }
    copy_words(right_part, {words, depth, columns_, stride});
    for (size_t first = 0; first < rows_; first += kBlockRows) {
      const size_t width = std::min(kBlockRows, rows_ - first);
      copy_words(left_part.slice_columns(first, width), {left_words + first * depth, depth, width, block_width()});
    }
  }
}

Term PackedFactors::term(const float* words, size_t index, size_t first) const {
  const size_t depth = depth_of(index);
  const float* right = words + index * term_words(kTermDepth);
  const float* left = right + right_words(depth);
  if (is_bfloat16(engine_))
    return {left + first * pair_stride(depth), pair_stride(depth), 1, right, packed_stride(columns_), pairs_in(depth)};
  const size_t within = first % kBlockRows;
  return {left + (first - within) * depth + within, 1, block_width(), right, packed_stride(columns_), depth};
}

std::span<const float> PackedFactors::left_block(const float* words, size_t index, size_t first) const {
  const size_t depth = is_bfloat16(engine_) ? pair_stride(depth_of(index)) : depth_of(index);
  return {term(words, index, first).a, depth * std::min(kBlockRows, rows_ - first)};
}

}  // namespace manywing
