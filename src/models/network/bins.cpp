#include "models/network/bins.h"

#include <cmath>
#include <numeric>

#include "kernels/batch.h"
#include "kernels/cpu/sort.h"
#include "kernels/threads.h"

namespace manywing {
namespace {

/// The different values of a column, rising.
struct Levels {
  std::vector<float> values;
  std::vector<double> counts;

  Levels() = default;
  explicit Levels(std::span<const float> falling) {
    for (size_t i = falling.size(); i-- > 0;) {
      const float value = falling[i];
      if (values.empty() || value != values.back()) {
        values.push_back(value);
        counts.push_back(0);
      }
      ++counts.back();
    }
  }

  /// A flag is its own code.
  size_t useful_bins() const { return values.size() > 2 ? values.size() - 1 : 0; }

  /// The ends of at most so many bins. A value counts by the root of its rows, so that one which most rows have, such
  /// as 0, leaves bins for the others.
  std::vector<float> edges(size_t bins) const {
    if (bins >= useful_bins()) return values;
    std::vector<double> up_to(counts.size());
    std::transform_inclusive_scan(counts.begin(), counts.end(), up_to.begin(), std::plus(),
                                  [](double count) { return std::sqrt(count); });
    std::vector<float> found{values.front()};
    for (size_t level = 0; bins > 0; --bins) {
      const double wanted = up_to[level] + (up_to.back() - up_to[level]) / static_cast<double>(bins);
      const auto last = up_to.end() - static_cast<long>(bins);
      level = std::lower_bound(up_to.begin() + static_cast<long>(level) + 1, last, wanted) - up_to.begin();
      found.push_back(values[level]);
    }
    return found;
  }

  /// Of the code that rises from 0 to 1 between two edges.
  double mean_code(double low, double high) const {
    double total = 0;
    double rows = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] > low) total += values[i] < high ? counts[i] * ((values[i] - low) / (high - low)) : counts[i];
      rows += counts[i];
    }
    return total / rows;
  }
};

/// Equal shares, but for the columns that need less.
std::vector<size_t> share_out(size_t count, const std::vector<Levels>& columns) {
  std::vector<size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t c) { return columns[c].useful_bins(); });
  std::vector<size_t> shares(columns.size());
  for (size_t i = 0; i < order.size(); ++i) {
    shares[order[i]] = std::min(columns[order[i]].useful_bins(), count / (order.size() - i));
    count -= shares[order[i]];
  }
  return shares;
}

}  // namespace

Matrix fit_bins(const Rows& sample, size_t count) {
  Matrix dense(sample.rows(), sample.columns());
  sample.copy_to(dense.window());
  Matrix by_column = transposed(dense.window());
  std::vector<Levels> columns(by_column.rows());
  constexpr size_t kBlockValues = 100'000;
  in_parallel_blocks(columns.size(), 1 + kBlockValues / (1 + sample.rows()), [&](size_t first, size_t size) {
    const Sorter sorter;
    for (size_t c = first; c < first + size; ++c) {
      sorter.descending(by_column.row(c));
      columns[c] = Levels(by_column.row(c));
    }
  });
  const std::vector<size_t> shares = share_out(count, columns);

  Matrix bins(kBinRows, count);
  size_t next = 0;
  for (size_t c = 0; c < columns.size(); ++c) {
    if (shares[c] == 0) continue;
    const std::vector<float> edges = columns[c].edges(shares[c]);
    // A column's code then has about the variance of the column itself, however many bins it has.
    const double height = 2 / std::sqrt(static_cast<double>(shares[c]));
    for (size_t b = 0; b < shares[c]; ++b, ++next) {
      const double width = std::max(static_cast<double>(edges[b + 1]) - edges[b], 1e-30);
      const double mean = columns[c].mean_code(edges[b], edges[b] + width);
      bins(kBinColumn, next) = static_cast<float>(c);
      bins(kBinMiddle, next) = static_cast<float>(edges[b] + mean * width);
      bins(kBinSlope, next) = static_cast<float>(height / width);
      bins(kBinLeast, next) = static_cast<float>(-mean * height);
      bins(kBinMost, next) = static_cast<float>((1 - mean) * height);
    }
  }
  return bins;
}

Window BinCoder::code(const Rows& rows) {
  const Window coded = coded_.top(rows.rows());
  const Window values = coded.slice_columns(0, rows.columns());
  batch::copy(rows, values);
  batch::code_by_bins(values, bins_->values(), coded.slice_columns(values.columns, bins_->columns()));
  return coded;
}

}  // namespace manywing
