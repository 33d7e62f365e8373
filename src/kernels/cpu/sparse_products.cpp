#include "kernels/cpu/sparse_products.h"

#include <bit>

#include "kernels/cpu/packing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sparse_products.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace manywing::HWY_NAMESPACE {

/// The columns whose sums are kept in registers at a time.
constexpr size_t kSpan = 4 * kLanes;

/// Takes the sums at `out` through `count` steps of `sum = next(tag, step, column, sum)`.
template <class Next>
HWY_INLINE void accumulate(std::span<float> out, size_t count, Write write, const Next& next) {
  const auto start = [=](auto d, size_t column)
                         HWY_ATTR { return write == Write::kAdd ? hn::LoadU(d, &out[column]) : hn::Zero(d); };
  const Wide d;
  size_t j = 0;
  for (; j + kSpan <= out.size(); j += kSpan) {
    Vector sums[4];
#pragma GCC unroll 4
    for (size_t v = 0; v < 4; ++v) sums[v] = start(d, j + v * kLanes);
    for (size_t i = 0; i < count; ++i) {
#pragma GCC unroll 4
      for (size_t v = 0; v < 4; ++v) sums[v] = next(d, i, j + v * kLanes, sums[v]);
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < 4; ++v) hn::StoreU(sums[v], d, &out[j + v * kLanes]);
  }
  for_lanes(out.size() - j, [&](auto tag, size_t rest) HWY_ATTR {
    auto sum = start(tag, j + rest);
    for (size_t i = 0; i < count; ++i) sum = next(tag, i, j + rest, sum);
    hn::StoreU(sum, tag, &out[j + rest]);
  });
}

HWY_FLATTEN void multiply_sparse(SparseWindow a, ConstWindow b, Window c, Write write) {
  // So many rows of b at a time stay in the first-level cache while their columns are gone through.
  constexpr size_t kEntries = 16;
  for (size_t r = 0; r < a.rows; ++r) {
    size_t first = a.starts[r];
    do {
      const size_t end = std::min(a.starts[r + 1], first + kEntries);
      for (size_t later = end; later < std::min(end + (end - first), a.starts[a.rows]) && b.columns > 2 * kLine;
           ++later) {
        for (size_t j = 0; j < b.columns; j += kLine) __builtin_prefetch(&b(a.indices[later], j), 0, 2);
      }
      accumulate(c.row(r), end - first, first == a.starts[r] ? write : Write::kAdd,
                 [=](auto d, size_t i, size_t j, auto sum) HWY_ATTR {
                   return hn::MulAdd(hn::Set(d, a.values[first + i]), hn::LoadU(d, &b(a.indices[first + i], j)), sum);
                 });
      first = end;
    } while (first < a.starts[r + 1]);
  }
}

HWY_FLATTEN void multiply_row(std::span<const float> a, ConstWindow b, std::span<float> c, Write write) {
  // Reading b is all that takes time, so the rows that a zero would multiply are passed over.
  constexpr size_t kDepth = 16;
  const float* rows[kDepth];
  float factors[kDepth];
  for (size_t k = 0; k < a.size(); write = Write::kAdd) {
    size_t count = 0;
    for (; k < a.size() && count < kDepth; ++k) {
      rows[count] = &b(k, 0);
      factors[count] = a[k];
      count += a[k] != 0 ? 1 : 0;
    }
    accumulate(c, count, write, [&](auto d, size_t i, size_t j, auto sum) HWY_ATTR {
      return hn::MulAdd(hn::Set(d, factors[i]), hn::LoadU(d, rows[i] + j), sum);
    });
  }
}

HWY_FLATTEN void sum_rows(ConstWindow rows, std::span<float> total, Write write) {
  accumulate(total, rows.rows, write,
             [=](auto d, size_t r, size_t j, auto sum) HWY_ATTR { return hn::Add(sum, hn::LoadU(d, &rows(r, j))); });
}

constexpr size_t kChosenDepth = 256;
constexpr size_t kChosenRows = 128;

/// Lists where each chosen unit's row starts in a panel, and returns the end of the list.
HWY_INLINE uint16_t* list_chosen(std::span<const float> chosen, uint16_t* offsets) {
  for (size_t k = 0; k < chosen.size(); ++k) {
    *offsets = static_cast<uint16_t>(k * kSpan);
    offsets += std::bit_cast<uint32_t>(chosen[k]) != 0 ? 1 : 0;
  }
  return offsets;
}

HWY_FLATTEN void add_chosen_block(ConstWindow chosen, ConstWindow b, Window c, Write write) {
  uint16_t offsets[kChosenRows * kChosenDepth + 1];
  uint16_t* starts[kChosenRows + 1] = {offsets};
  for (size_t r = 0; r < chosen.rows; ++r) starts[r + 1] = list_chosen(chosen.row(r), starts[r]);
  alignas(64) float space[kChosenDepth * kSpan];
  for (size_t first = 0; first < c.columns; first += kSpan) {
    const Window panel{space, chosen.columns, std::min(kSpan, c.columns - first), kSpan};
    manywing::transpose_words(b.slice_rows(first, panel.columns), panel);
    const size_t next = first + panel.columns;
    const ConstWindow later = b.slice_rows(next, std::min(kSpan, c.columns - next));
    // The last panel is summed in whole vectors too, and only its own columns are kept.
    const bool is_whole = panel.columns == kSpan;
    HWY_ALIGN float spare[kSpan] = {};
    if (!is_whole) fill(panel.slice_columns(panel.columns, kSpan - panel.columns), 0);
    for (size_t r = 0; r < c.rows; ++r) {
      for (size_t row = r; row < later.rows; row += c.rows) {
        for (size_t k = 0; k < later.columns; k += kLine) __builtin_prefetch(&later(row, k), 0, 2);
      }
      if (!is_whole && write == Write::kAdd) std::copy_n(&c(r, first), panel.columns, spare);
      accumulate({is_whole ? &c(r, first) : spare, kSpan}, starts[r + 1] - starts[r], write,
                 [&space, units = starts[r]](auto d, size_t i, size_t j, auto sum)
                     HWY_ATTR { return hn::Add(sum, hn::LoadU(d, space + units[i] + j)); });
      if (!is_whole) std::copy_n(spare, panel.columns, &c(r, first));
    }
  }
}

void sum_chosen_columns(ConstWindow chosen, ConstWindow b, Window c) {
  for (size_t row = 0; row < c.rows; row += kChosenRows) {
    const size_t rows = std::min(kChosenRows, c.rows - row);
    for (size_t k = 0; k < chosen.columns; k += kChosenDepth) {
      const size_t depth = std::min(kChosenDepth, chosen.columns - k);
      add_chosen_block(chosen.slice_rows(row, rows).slice_columns(k, depth), b.slice_columns(k, depth),
                       c.slice_rows(row, rows), k == 0 ? Write::kReplace : Write::kAdd);
    }
  }
}

}  // namespace manywing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace manywing {

HWY_EXPORT(multiply_sparse);
HWY_EXPORT(multiply_row);
HWY_EXPORT(sum_chosen_columns);
HWY_EXPORT(sum_rows);

void multiply_sparse(SparseWindow a, ConstWindow b, Window c, Write write) {
  HWY_DYNAMIC_DISPATCH(multiply_sparse)(a, b, c, write);
}

void multiply_row(std::span<const float> a, ConstWindow b, std::span<float> c, Write write) {
  if (!a.empty() && !c.empty()) return HWY_DYNAMIC_DISPATCH(multiply_row)(a, b, c, write);
  if (write == Write::kReplace) std::ranges::fill(c, 0.0F);
}

void sum_chosen_columns(ConstWindow chosen, ConstWindow b, Window c) {
  if (chosen.columns == 0) fill(c, 0);
  HWY_DYNAMIC_DISPATCH(sum_chosen_columns)(chosen, b, c);
}

void sum_rows(ConstWindow rows, std::span<float> total, Write write) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(rows, total, write);
}

}  // namespace manywing
#endif
