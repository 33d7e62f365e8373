#include "kernels/cpu/dense_products.h"

#include <cblas.h>

#include "kernels/cpu/packing.h"
#include "kernels/cpu/tiles.h"
#include "kernels/processor.h"

namespace manywing {
namespace {

/// The most words of depth in a block, and the most columns.
constexpr size_t kDepth = 128;
constexpr size_t kWidth = 256;
/// The width of the widest tile.
constexpr size_t kPanel = 64;

void multiply_with_blas(Factor a, Factor b, Window c, Write write) {
  const auto narrow = [](size_t size) { return static_cast<blasint>(size); };
  const auto form = [](Factor factor) { return factor.transposed ? CblasTrans : CblasNoTrans; };
  const BlasCall call;
  cblas_sgemm(CblasRowMajor, form(a), form(b), narrow(c.rows), narrow(c.columns), narrow(a.columns()), 1, a.stored.data,
              narrow(a.stored.stride), b.stored.data, narrow(b.stored.stride), write == Write::kAdd ? 1 : 0, c.data,
              narrow(c.stride));
}

/// The size of the nearly equal blocks, of at most `most` and a multiple of `unit`, that cover `total`.
size_t block_size(size_t total, size_t most, size_t unit) {
  const size_t blocks = divided_up(total, most);
  return rounded_up(divided_up(total, blocks), unit);
}

/// The rows of a weight are already what the tiles read, unless they would share a few sets of the cache.
bool can_stay_in_place(Factor b) {
  return !b.transposed && b.columns() >= kLine && (b.stored.stride <= kPanel || b.stored.stride % (2 * kPanel) != 0);
}

void set_left_factor(Engine engine, Factor a, float* space, Term& term) {
  if (takes_pairs(engine)) {
    pair_left_factor(engine, a, space);
    term = {space, pair_stride(a.columns()), 1, nullptr, 0, pairs_in(a.columns())};
    return;
  }
  const size_t stride = a.stored.stride;
  term = {a.stored.data, a.transposed ? 1 : stride, a.transposed ? stride : 1, nullptr, 0, a.columns()};
}

void set_right_factor(Engine engine, Factor b, float* space, Term& term) {
  if (!takes_pairs(engine) && can_stay_in_place(b)) {
    term.b = b.stored.data;
    term.b_stride = b.stored.stride;
    return;
  }
  term.b = space;
  term.b_stride = packed_stride(b.columns());
  // The tiles read a whole line, and what lay there could be a slow subnormal.
  if (b.columns() < kLine) std::fill_n(space, term.depth * kLine, 0.0F);
  if (takes_pairs(engine)) return pair_right_factor(engine, b, space, term.b_stride);
  const Window packed{space, b.rows(), b.columns(), term.b_stride};
  b.transposed ? transpose_words(b.stored, packed) : copy_words(b.stored, packed);
}

/// c has at most kMostTileRows rows. While one block of b is multiplied, the next is on its way.
void multiply_blocks(Engine engine, Factor a, Factor b, Window c, Write write) {
  alignas(64) float left_space[kMostTileRows * kDepth];
  alignas(64) float right_space[kDepth * (kWidth + kLine)];
  // A transposed block is a single panel, which stays in the first-level cache from its packing on.
  const size_t depth = takes_pairs(engine) ? block_size(b.rows(), kMostPairedDepth, 2 * kLine)
                                           : block_size(b.rows(), b.transposed ? 2 * kDepth : kDepth, 1);
  const size_t width = block_size(b.columns(), b.transposed ? kPanel : kWidth, kLine);
  const auto block_at = [&](size_t k, size_t column) {
    return b.block(k, column, std::min(depth, b.rows() - k), std::min(width, b.columns() - column));
  };
  Term term{};
  for (size_t k = 0; k < b.rows(); k += depth) {
    set_left_factor(engine, a.block(0, k, c.rows, std::min(depth, b.rows() - k)), left_space, term);
    for (size_t column = 0; column < c.columns; column += width) {
      const Factor block = block_at(k, column);
      set_right_factor(engine, block, right_space, term);
      Lookahead ahead;
      if (column + width < c.columns) {
        ahead.add(block_at(k, column + width).stored);
      } else if (k + depth < b.rows()) {
        ahead.add(block_at(k + depth, 0).stored);
      }
      multiply_tiles(engine, {&term, 1}, c.slice_columns(column, block.columns()), k == 0 ? write : Write::kAdd, ahead);
    }
  }
}

/// The gradient of a few topics would fill its vectors badly, but its transpose does not. Both have the same bits.
bool is_better_transposed(Engine engine, Factor a, Window c) {
  return engine == Engine::kTiles && a.transposed && c.rows >= kPanel && c.columns < 2 * kLine && c.columns % 8 != 0;
}

void multiply_transposes(Factor a, Factor b, Window c, Write write) {
  alignas(64) float space[2 * kLine * (kMostTileRows + kLine)];
  const Window across{space, c.columns, c.rows, packed_stride(c.rows)};
  if (write == Write::kAdd) transpose_words(c, across);
  multiply_blocks(Engine::kTiles, {b.stored, !b.transposed}, {a.stored, !a.transposed}, across, write);
  transpose_words(across, c);
}

}  // namespace

size_t pair_stride(size_t depth) { return rounded_up(pairs_in(depth), kLine); }

size_t packed_stride(size_t columns) {
  const size_t stride = rounded_up(columns, kLine);
  return stride > kPanel && stride % (2 * kLine) == 0 ? stride + kLine : stride;
}

void pair_left_factor(Engine engine, Factor a, float* words) {
  const size_t stride = pair_stride(a.columns());
  const Window pairs{words, a.rows(), pairs_in(a.columns()), stride};
  for (size_t r = 0; r < pairs.rows && pairs.columns < stride; ++r) std::fill_n(&pairs(r, stride - kLine), kLine, 0.0F);
  if (!a.transposed) return pair_columns(engine, a.stored, pairs);
  alignas(64) float spare[kDepth * kPanel];
  for (size_t r = 0; r < a.rows(); r += kPanel) {
    const Window part{spare, pairs.columns, std::min(kPanel, a.rows() - r), kPanel};
    pair_rows(engine, a.stored.slice_columns(r, part.columns), part);
    transpose_words(part, pairs.slice_rows(r, part.columns));
  }
}

void pair_right_factor(Engine engine, Factor b, float* words, size_t stride) {
  const Window pairs{words, pairs_in(b.rows()), b.columns(), stride};
  std::fill(words + pairs.rows * stride, words + pair_stride(b.rows()) * stride, 0.0F);
  if (!b.transposed) return pair_rows(engine, b.stored, pairs);
  alignas(64) float spare[kLine * kDepth];
  for (size_t column = 0; column < b.columns(); column += kLine) {
    const Window part{spare, std::min(kLine, b.columns() - column), pairs.rows, kDepth};
    pair_columns(engine, b.stored.slice_rows(column, part.rows), part);
    transpose_words(part, pairs.slice_columns(column, part.rows));
  }
}

void multiply_dense(Engine engine, Factor a, Factor b, Window c, Write write) {
  if (c.rows == 0 || c.columns == 0) return;
  if (b.rows() == 0) return write == Write::kReplace ? fill(c, 0) : void();
  if (engine == Engine::kBlas) return multiply_with_blas(a, b, c, write);
  const size_t height = block_size(c.rows, kMostTileRows, kLine);
  for (size_t row = 0; row < c.rows; row += height) {
    const Window part = c.slice_rows(row, std::min(height, c.rows - row));
    const Factor left = a.block(row, 0, part.rows, a.columns());
    is_better_transposed(engine, left, part) ? multiply_transposes(left, b, part, write)
                                             : multiply_blocks(engine, left, b, part, write);
  }
}

}  // namespace manywing
