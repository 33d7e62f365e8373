#include "core/errors.h"
#include "kernels/cpu/tiles.h"

#ifdef __x86_64__
#include <immintrin.h>

namespace manywing {
namespace {

constexpr size_t kBlockSide = 2 * kLine;

/// Eight squares of kLine x kLine words. Squares 0 to 3 hold sums, 4 and 5 hold a, and 6 and 7 hold b.
struct alignas(64) Palette {
  std::uint8_t number = 1;
  std::array<std::uint8_t, 15> reserved{};
  std::array<std::uint16_t, 16> row_bytes{64, 64, 64, 64, 64, 64, 64, 64};
  std::array<std::uint8_t, 16> rows{16, 16, 16, 16, 16, 16, 16, 16};
};
constexpr Palette kPalette;

long bytes(size_t words) { return static_cast<long>(words * sizeof(float)); }

/// GCC does not know that loading a square reads memory.
void finish_stores() { asm volatile("" ::: "memory"); }

/// One, two or four squares of the result, from `row` and `column` on.
template <bool kTall, bool kWide>
[[gnu::target("amx-tile,amx-bf16,avx512f"), gnu::always_inline]] inline void multiply_block(
    std::span<const Term> terms, size_t row, size_t column, const Window& sums, Write write, Lookahead& ahead) {
  constexpr size_t kLinesAStep = 8;
  finish_stores();
  if (write == Write::kAdd) {
    _tile_loadd(0, sums.data, bytes(sums.stride));
    if (kWide) _tile_loadd(1, &sums(0, kLine), bytes(sums.stride));
    if (kTall) _tile_loadd(2, &sums(kLine, 0), bytes(sums.stride));
    if (kTall && kWide) _tile_loadd(3, &sums(kLine, kLine), bytes(sums.stride));
  } else {
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
  }
  for (const Term& term : terms) {
    Lookahead::Run run = ahead.take(rounded_up(term.depth, kLine) / kLine * kLinesAStep);
    for (size_t k = 0; k < term.depth; k += kLine) {
      const float* a = term.a + row * term.a_row_step + k;
      const float* b = term.b + k * term.b_stride + column;
      _tile_loadd(4, a, bytes(term.a_row_step));
      _tile_loadd(6, b, bytes(term.b_stride));
      _tile_dpbf16ps(0, 4, 6);
      if (kWide) _tile_loadd(7, b + kLine, bytes(term.b_stride));
      if (kWide) _tile_dpbf16ps(1, 4, 7);
      if (kTall) _tile_loadd(5, a + kLine * term.a_row_step, bytes(term.a_row_step));
      if (kTall) _tile_dpbf16ps(2, 5, 6);
      if (kTall && kWide) _tile_dpbf16ps(3, 5, 7);
      for (size_t line = 0; line < kLinesAStep; ++line) run.fetch_line();
    }
  }
  _tile_stored(0, sums.data, bytes(sums.stride));
  if (kWide) _tile_stored(1, &sums(0, kLine), bytes(sums.stride));
  if (kTall) _tile_stored(2, &sums(kLine, 0), bytes(sums.stride));
  if (kTall && kWide) _tile_stored(3, &sums(kLine, kLine), bytes(sums.stride));
}

/// Up to kBlockSide columns.
[[gnu::target("avx512f"), gnu::always_inline]] inline void copy_block(const Window& source, const Window& target) {
  const std::uint64_t mask = (std::uint64_t{1} << source.columns) - 1;
  for (size_t first = 0; first < source.columns; first += kLine) {
    const auto lanes = static_cast<__mmask16>(mask >> first);
    for (size_t r = 0; r < source.rows; ++r)
      _mm512_mask_storeu_ps(&target(r, first), lanes, _mm512_maskz_loadu_ps(lanes, &source(r, first)));
  }
}

[[gnu::target("amx-tile,amx-bf16,avx512f")]] void multiply_squares(std::span<const Term> terms, Window c, Write write,
                                                                   Lookahead& ahead) {
  // Another library of the process may have set other shapes since the last call.
  _tile_loadconfig(&kPalette);
  alignas(64) float spare[kBlockSide * kBlockSide];
  for (size_t column = 0; column < c.columns; column += kBlockSide) {
    for (size_t row = 0; row < c.rows; row += kBlockSide) {
      const Window block{&c(row, column), std::min(kBlockSide, c.rows - row), std::min(kBlockSide, c.columns - column),
                         c.stride};
      const bool is_whole = block.rows % kLine == 0 && block.columns % kLine == 0;
      const Window sums = is_whole ? block : Window{spare, block.rows, block.columns, kBlockSide};
      if (!is_whole && write == Write::kAdd) copy_block(block, sums);
      const bool is_tall = block.rows > kLine;
      const bool is_wide = block.columns > kLine;
      if (is_tall && is_wide) multiply_block<true, true>(terms, row, column, sums, write, ahead);
      if (is_tall && !is_wide) multiply_block<true, false>(terms, row, column, sums, write, ahead);
      if (!is_tall && is_wide) multiply_block<false, true>(terms, row, column, sums, write, ahead);
      if (!is_tall && !is_wide) multiply_block<false, false>(terms, row, column, sums, write, ahead);
      if (!is_whole) copy_block(sums, block);
    }
  }
  _tile_release();
}

}  // namespace

void multiply_amx_tiles(std::span<const Term> terms, Window c, Write write, Lookahead& ahead) {
  multiply_squares(terms, c, write, ahead);
}

}  // namespace manywing
#else
void manywing::multiply_amx_tiles(std::span<const Term> /*terms*/, Window /*c*/, Write /*write*/,
                                  Lookahead& /*ahead*/) {
  expect(false, "AMX is chosen only on a processor that has it");
}
#endif
