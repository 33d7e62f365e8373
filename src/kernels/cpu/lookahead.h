#pragma once

#include <array>

#include "core/matrix.h"

namespace manywing {

/// Floats in a cache line, which is also the widest vector.
inline constexpr size_t kLine = 16;

/// Memory that will be needed soon. A product asks for it a line at a time, so that it arrives during the arithmetic.
/// It is never read, and need not exist.
class Lookahead {
 public:
  /// Cache lines at equal distances.
  struct Run {
    std::uintptr_t address = 0;
    size_t step = 0;

    void fetch_line() {
      __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
      address += step;
    }
  };

  /// Ignored if there are too many already.
  void add(ConstWindow values) {
    if (count_ == regions_.size() || values.rows * values.columns == 0) return;
    const auto start = reinterpret_cast<std::uintptr_t>(values.data);
    const bool has_gaps = values.rows > 1 && values.stride > values.columns + kLine;
    const size_t lines = divided_up((has_gaps ? 0 : values.rows - 1) * values.stride + values.columns, kLine);
    regions_[count_++] = has_gaps ? Region{start, values.stride * sizeof(float), values.rows, lines + 1}
                                  : Region{start, kLineBytes, lines, 1};
  }
  void add(std::span<const float> values) { add(as_row(values)); }

  /// The next `lines` lines. When none are left, the run stays on one that is in the cache.
  Run take(size_t lines) {
    if (current_ == count_) return {reinterpret_cast<std::uintptr_t>(this), 0};
    Region& region = regions_[current_];
    const Run run{region.start + taken_ * region.step, region.step};
    taken_ += lines;
    if (taken_ < region.lines) return run;
    taken_ = 0;
    region.start += kLineBytes;
    if (--region.runs == 0) ++current_;
    return run;
  }

 private:
  static constexpr size_t kLineBytes = kLine * sizeof(float);
  /// Runs side by side, each one line further.
  struct Region {
    std::uintptr_t start;
    size_t step;
    size_t lines;
    size_t runs;
  };

  std::array<Region, 12> regions_;
  size_t count_ = 0;
  size_t current_ = 0;
  size_t taken_ = 0;
};

}  // namespace manywing
