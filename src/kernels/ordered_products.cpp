#include "kernels/ordered_products.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ordered_products.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

using Vector = decltype(hn::Zero(Wide()));

constexpr size_t kLanes = hn::MaxLanes(Wide());
/// A block of b is packed to this depth and width, which fits the second-level cache with room to spare.
constexpr size_t kDepth = 256;
constexpr size_t kWidth = 256;
/// Six rows of two vectors leave just enough of AVX2's 16 registers for the factors.
constexpr size_t kTileRows = 6;
constexpr size_t kPanel = 2 * kLanes;
constexpr size_t kLine = 16;

/// panel[k * width + j] = source(j, k), for the first source.rows values of j.
HWY_INLINE void pack_across(ConstWindow source, size_t width, float* HWY_RESTRICT panel) {
  size_t j = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<float, 4> d;
  const hn::FixedTag<uint64_t, 2> halves;
  for (; j + 4 <= source.rows; j += 4) {
    size_t k = 0;
    for (; k + 4 <= source.columns; k += 4) {
      const auto row = [&](size_t i) HWY_ATTR { return hn::LoadU(d, &source(j + i, k)); };
      const auto store = [&](size_t i, auto first, auto second) HWY_ATTR {
        const auto a = hn::BitCast(halves, first);
        const auto b = hn::BitCast(halves, second);
        hn::StoreU(hn::BitCast(d, hn::InterleaveLower(halves, a, b)), d, panel + (k + i) * width + j);
        hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(halves, a, b)), d, panel + (k + i + 1) * width + j);
      };
      const auto row0 = row(0), row1 = row(1), row2 = row(2), row3 = row(3);
      store(0, hn::InterleaveLower(d, row0, row1), hn::InterleaveLower(d, row2, row3));
      store(2, hn::InterleaveUpper(d, row0, row1), hn::InterleaveUpper(d, row2, row3));
    }
    for (; k < source.columns; ++k) {
      for (size_t i = j; i < j + 4; ++i) panel[k * width + i] = source(i, k);
    }
  }
#endif
  for (; j < source.rows; ++j) {
    for (size_t k = 0; k < source.columns; ++k) panel[k * width + j] = source(j, k);
  }
}

/// Lays a block of b out as panels [depth x kPanel], the last one padded with zeros.
HWY_INLINE void pack(Factor b, size_t first_k, size_t depth, size_t first_column, size_t columns, float* packed) {
  const size_t whole = columns / kPanel * kPanel;
  if (whole < columns) std::fill_n(packed + whole * depth, kPanel * depth, 0.0F);
  if (b.transposed) {
    for (size_t j = 0; j < columns; j += kPanel) {
      pack_across(b.stored.slice_rows(first_column + j, std::min(kPanel, columns - j)).slice_columns(first_k, depth),
                  kPanel, packed + j * depth);
    }
    return;
  }
  const Wide d;
  for (size_t k = 0; k < depth; ++k) {
    const float* row = &b.stored(first_k + k, first_column);
    for (size_t j = 0; j < whole; j += kPanel) {
      hn::Store(hn::LoadU(d, row + j), d, packed + j * depth + k * kPanel);
      hn::Store(hn::LoadU(d, row + j + kLanes), d, packed + j * depth + k * kPanel + kLanes);
    }
    float* rest = packed + whole * depth + k * kPanel;
    for_lanes(columns - whole,
              [=](auto tag, size_t i) HWY_ATTR { hn::StoreU(hn::LoadU(tag, row + whole + i), tag, rest + i); });
  }
}

/// Some rows of a, where a(i, k) = data[i * row_step + k * depth_step].
struct Strip {
  const float* data;
  size_t row_step;
  size_t depth_step;
  size_t depth;
};

/// A block of b, packed or where it is. Its vector v of row k starts at data[k * depth_step + v / 2 * panel_step + v %
/// 2 * kLanes].
struct Panels {
  const float* data;
  size_t depth_step;
  size_t panel_step;

  Panels from(size_t column) const { return {data + column / kPanel * panel_step, depth_step, panel_step}; }
};

/// Asks for memory that will be needed next, a little before each tile, so that it arrives during the arithmetic.
struct Prefetcher {
  const float* next = nullptr;
  size_t step = 0;
  size_t lines = 0;
  size_t lines_a_tile = 0;

  HWY_INLINE void advance() {
    for (size_t line = 0; line < lines_a_tile && lines > 0; ++line, --lines, next += step)
      __builtin_prefetch(next, 0, 2);
  }
};

template <size_t kRows, size_t kVectors>
HWY_NOINLINE void tile(const Strip& a, Panels b, float* c, size_t stride, bool add) {
  const Wide d;
  Vector sums[kRows][kVectors];
#pragma GCC unroll 16
  for (size_t i = 0; i < kRows * kVectors; ++i) {
    sums[i / kVectors][i % kVectors] =
        add ? hn::LoadU(d, c + i / kVectors * stride + i % kVectors * kLanes) : hn::Zero(d);
  }
  const float* column = a.data;
#pragma GCC unroll 4
  for (size_t k = 0; k < a.depth; ++k, b.data += b.depth_step, column += a.depth_step) {
#pragma GCC unroll 16
    for (size_t i = 0; i < kRows; ++i) {
      const Vector factor = hn::Set(d, column[i * a.row_step]);
#pragma GCC unroll 3
      for (size_t v = 0; v < kVectors; ++v) {
        sums[i][v] = hn::MulAdd(factor, hn::LoadU(d, b.data + (v < 2 ? v * kLanes : b.panel_step)), sums[i][v]);
      }
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < kRows * kVectors; ++i) {
    hn::StoreU(sums[i / kVectors][i % kVectors], d, c + i / kVectors * stride + i % kVectors * kLanes);
  }
}

/// As `tile`, for kRows rows whose last vector may be only partly there.
template <size_t kRows, size_t kVectors>
HWY_INLINE void edge_tile(const Strip& a, Panels panel, Window c, bool add) {
  constexpr size_t kStride = kVectors * kLanes;
  if (kLanes == 1 || c.columns == kStride) return tile<kRows, kVectors>(a, panel, c.data, c.stride, add);
  HWY_ALIGN float spare[kRows * kStride];
  const auto move = [&](const float* from, float* to) HWY_ATTR {
    for_lanes(c.columns, [=](auto d, size_t i) HWY_ATTR { hn::StoreU(hn::LoadU(d, from + i), d, to + i); });
  };
  for (size_t r = 0; add && r < kRows; ++r) {
    hn::Store(hn::Zero(Wide()), Wide(), spare + (r + 1) * kStride - kLanes);
    move(&c(r, 0), spare + r * kStride);
  }
  tile<kRows, kVectors>(a, panel, spare, kStride, add);
  for (size_t r = 0; r < kRows; ++r) move(spare + r * kStride, &c(r, 0));
}

/// A few topics may fill three vectors, which as two tiles would waste a quarter of the work.
constexpr size_t kNarrowRows = 4;
constexpr bool is_narrow(size_t columns) { return columns > kPanel && columns <= 3 * kLanes; }

/// The c.rows <= kRows rows of one strip, against a packed block.
template <size_t kRows>
HWY_INLINE void multiply_strip(const Strip& a, Panels b, Window c, bool add, Prefetcher& ahead) {
  if constexpr (kRows > 1) {
    if (c.rows < kRows) return multiply_strip<kRows - 1>(a, b, c, add, ahead);
  }
  if constexpr (kRows <= kNarrowRows) {
    if (is_narrow(c.columns)) return edge_tile<kRows, 3>(a, b, c, add);
  }
  size_t j = 0;
  for (; j + kPanel <= c.columns; j += kPanel) {
    ahead.advance();
    tile<kRows, 2>(a, b.from(j), c.data + j, c.stride, add);
  }
  const Window rest = c.slice_columns(j, c.columns - j);
  if (rest.columns > kLanes) {
    edge_tile<kRows, 2>(a, b.from(j), rest, add);
  } else if (rest.columns > 0) {
    edge_tile<kRows, 1>(a, b.from(j), rest, add);
  }
}

void multiply_in_order(Factor a, Factor b, Window c, bool add) {
  alignas(64) float packed[kDepth * kWidth];
  const size_t all_depth = a.transposed ? a.stored.rows : a.stored.columns;
  const size_t row_step = a.transposed ? 1 : a.stored.stride;
  const size_t depth_step = a.transposed ? a.stored.stride : 1;
  for (size_t column = 0; column < c.columns; column += kWidth) {
    const Window block = c.slice_columns(column, std::min(kWidth, c.columns - column));
    const size_t most = is_narrow(block.columns) ? kNarrowRows : kTileRows;
    const size_t strips = (c.rows + most - 1) / most;
    const size_t tiles = strips * std::max<size_t>(1, block.columns / kPanel);
    // Packing costs a pass over b, and gains nothing on short rows of whole vectors.
    const bool has_short_rows = !b.transposed && b.stored.stride < kWidth;
    const bool in_place = has_short_rows && block.columns % kLanes == 0;
    // Two blocks must fit the cache where the next one is fetched ahead.
    const size_t most_depth = has_short_rows ? kDepth / 2 : kDepth;
    for (size_t k = 0, depth = 0; k < all_depth; k += depth) {
      depth = (all_depth - k) / ((all_depth - k + most_depth - 1) / most_depth);
      if (!in_place) pack(b, k, depth, column, block.columns, packed);
      const Panels panels =
          in_place ? Panels{&b.stored(k, column), b.stored.stride, kPanel} : Panels{packed, kPanel, depth * kPanel};
      Prefetcher ahead;
      if (has_short_rows && k + depth < all_depth) {
        const size_t floats = (std::min(depth, all_depth - k - depth) - 1) * b.stored.stride + block.columns;
        ahead = {&b.stored(k + depth, column), kLine, floats / kLine, floats / kLine / tiles + 1};
      }
      // Strips are of nearly equal height, because a low one has too few sums to keep the multipliers busy.
      for (size_t strip = 0, row = 0; strip < strips; ++strip) {
        const size_t rows = c.rows / strips + (strip < c.rows % strips ? 1 : 0);
        const Strip factors{a.stored.data + row * row_step + k * depth_step, row_step, depth_step, depth};
        // A transposed a is walked down its columns, which the processor does not foresee.
        if (a.transposed && row % kLine < rows && row + 2 * kLine < c.rows) {
          ahead = {factors.data + 2 * kLine - row % kLine, depth_step, depth, depth * strips / (2 * tiles) + 1};
        }
        multiply_strip<kTileRows>(factors, panels, block.slice_rows(row, rows), add || k > 0, ahead);
        row += rows;
      }
    }
  }
}

/// For at most kDepth units and kChosenRows rows.
constexpr size_t kChosenRows = 128;
HWY_INLINE void add_chosen_block(ConstWindow chosen, ConstWindow b, Window c, bool add) {
  constexpr size_t kSpan = 4 * kLanes;
  // Where each chosen unit's row starts in the panel.
  uint16_t offsets[kChosenRows * kDepth + 1];
  size_t ends[kChosenRows];
  for (size_t r = 0, count = 0; r < chosen.rows; ends[r++] = count) {
    for (size_t k = 0; k < chosen.columns; ++k) {
      offsets[count] = static_cast<uint16_t>(k * kSpan);
      count += chosen(r, k) > 0 ? 1 : 0;
    }
  }
  const Wide d;
  alignas(64) float panel[kDepth * kSpan];
  for (size_t j = 0; j < c.columns; j += kSpan) {
    const size_t columns = std::min(kSpan, c.columns - j);
    if (columns < kSpan) std::fill_n(panel, chosen.columns * kSpan, 0.0F);
    pack_across(b.slice_rows(j, columns), kSpan, panel);
    Prefetcher ahead;
    if (b.stride <= kDepth && j + 2 * kSpan <= c.columns) {
      const size_t lines = ((kSpan - 1) * b.stride + b.columns) / kLine;
      ahead = {&b(j + kSpan, 0), kLine, lines, lines / c.rows + 1};
    }
    for (size_t r = 0, i = 0; r < c.rows; ++r) {
      ahead.advance();
      HWY_ALIGN float spare[kSpan];
      float* out = columns == kSpan ? &c(r, j) : spare;
      if (out == spare && add) std::fill(std::copy_n(&c(r, j), columns, spare), spare + kSpan, 0.0F);
      const auto start = [&](size_t v) HWY_ATTR { return add ? hn::LoadU(d, out + v * kLanes) : hn::Zero(d); };
      Vector sum0 = start(0), sum1 = start(1), sum2 = start(2), sum3 = start(3);
      for (; i < ends[r]; ++i) {
        const float* unit = panel + offsets[i];
        sum0 = hn::Add(sum0, hn::Load(d, unit));
        sum1 = hn::Add(sum1, hn::Load(d, unit + kLanes));
        sum2 = hn::Add(sum2, hn::Load(d, unit + 2 * kLanes));
        sum3 = hn::Add(sum3, hn::Load(d, unit + 3 * kLanes));
      }
      hn::StoreU(sum0, d, out);
      hn::StoreU(sum1, d, out + kLanes);
      hn::StoreU(sum2, d, out + 2 * kLanes);
      hn::StoreU(sum3, d, out + 3 * kLanes);
      if (out == spare) std::copy_n(spare, columns, &c(r, j));
    }
  }
}

void sum_chosen_columns(ConstWindow chosen, ConstWindow b, Window c) {
  for (size_t row = 0; row < c.rows; row += kChosenRows) {
    const size_t rows = std::min(kChosenRows, c.rows - row);
    for (size_t k = 0; k < chosen.columns; k += kDepth) {
      const size_t depth = std::min(kDepth, chosen.columns - k);
      add_chosen_block(chosen.slice_rows(row, rows).slice_columns(k, depth), b.slice_columns(k, depth),
                       c.slice_rows(row, rows), k > 0);
    }
  }
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(multiply_in_order);
HWY_EXPORT(sum_chosen_columns);

void multiply_in_order(Factor a, Factor b, Window c, bool add) {
  if (c.rows == 0) return;
  if (!add && (a.stored.rows == 0 || a.stored.columns == 0)) fill(c, 0);
  HWY_DYNAMIC_DISPATCH(multiply_in_order)(a, b, c, add);
}

void sum_chosen_columns(ConstWindow chosen, ConstWindow b, Window c) {
  if (chosen.columns == 0) fill(c, 0);
  HWY_DYNAMIC_DISPATCH(sum_chosen_columns)(chosen, b, c);
}

}  // namespace manywing
#endif
