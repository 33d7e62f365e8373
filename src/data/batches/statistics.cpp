#include "data/batches/statistics.h"

#include <bit>

namespace manywing {
namespace {

/// Calls `visit(column, value)` for the known values that present rows store. A sparse row leaves out its zeros.
template <class Visit>
void for_each_stored(const Input& input, const Visit& visit) {
  for (size_t r = 0; r < input.values.rows(); ++r) {
    if (!input.has(r)) continue;
    const auto values = input.values.values(r);
    const auto indices = input.values.indices(r);
    std::span gaps = input.gaps_in(r);
    if (indices.empty() && gaps.empty()) {
      // The compiler can vectorise this case.
      for (size_t i = 0; i < values.size(); ++i) visit(i, values[i]);
      continue;
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t column = indices.empty() ? i : indices[i];
      if (gaps.empty() || gaps.front() != column) {
        visit(column, values[i]);
      } else {
        gaps = gaps.subspan(1);
      }
    }
  }
}

/// Calls `add(sums, column, value)` for those values of all ranks, and returns the `count` sums.
template <class Add>
std::vector<std::int64_t> sum_stored(const Scan& rows, size_t count, Collective& collective, const Add& add) {
  std::vector<std::int64_t> total(count);
  const auto add_rows = [&](std::vector<std::int64_t>& sums, const Input& block) {
    for_each_stored(block, [&, own = sums.data()](size_t column, float value) { add(own, column, value); });
  };
  for (const std::vector<std::int64_t>& sums : rows.sum_on_threads(total, add_rows))
    std::ranges::transform(total, sums, total.begin(), std::plus());
  collective.sum(std::span(total));
  return total;
}

/// Of the values that each column stores.
struct StoredExtremes {
  explicit StoredExtremes(size_t columns)
      : counts(columns), highest(columns, std::numeric_limits<float>::lowest()), negated_lowest(highest) {}

  void widen(size_t column, float value) {
    highest[column] = std::max(highest[column], value);
    negated_lowest[column] = std::max(negated_lowest[column], -value);
  }
  void add(const Input& block) {
    for_each_stored(block, [&](size_t column, float value) {
      widen(column, value);
      ++counts[column];
    });
  }
  void add(const StoredExtremes& other) {
    for (size_t c = 0; c < counts.size(); ++c) {
      counts[c] += other.counts[c];
      highest[c] = std::max(highest[c], other.highest[c]);
      negated_lowest[c] = std::max(negated_lowest[c], other.negated_lowest[c]);
    }
  }

  std::vector<std::int64_t> counts;
  std::vector<float> highest;
  std::vector<float> negated_lowest;
};

/// Counts the present rows, and their known cells.
class Census {
 public:
  explicit Census(size_t columns) : gaps_(columns) {}

  void add(const Input& block) {
    for (size_t r = 0; r < block.values.rows(); ++r) {
      if (!block.has(r)) continue;
      ++rows_;
      for (const std::uint32_t column : block.gaps_in(r)) ++gaps_[column];
    }
  }

  std::int64_t rows() const { return rows_; }
  std::vector<std::int64_t> known() const {
    std::vector<std::int64_t> counts = gaps_;
    for (std::int64_t& count : counts) count = rows_ - count;
    return counts;
  }

 private:
  std::int64_t rows_ = 0;
  std::vector<std::int64_t> gaps_;
};

Census census_of(const Scan& rows) {
  Census census(rows.columns());
  rows.for_each_block([&](const Input& block) { census.add(block); });
  return census;
}

constexpr std::uint32_t kSignBit = 1U << 31;

/// Whole numbers in the order of the floats, and back.
std::uint32_t order_of(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}
float value_at(std::uint32_t order) {
  return std::bit_cast<float>((order & kSignBit) != 0 ? order ^ kSignBit : ~order);
}

}  // namespace

std::int64_t present_rows(const Scan& local, Collective& collective) {
  std::int64_t rows = census_of(local).rows();
  collective.sum(std::span(&rows, 1));
  return rows;
}

std::vector<std::int64_t> known_cells(const Scan& local, Collective& collective) {
  std::vector<std::int64_t> counts = census_of(local).known();
  collective.sum(std::span(counts));
  return counts;
}

/// Finds the answer's digits from the highest down, by counting the values that start with those found so far.
std::vector<float> column_quantiles(const Scan& local, double share, Collective& collective) {
  constexpr int kDigitBits = 4;
  constexpr size_t kDigits = 1 << kDigitBits;
  const std::vector<std::int64_t> known = known_cells(local, collective);
  std::vector<std::int64_t> to_pass;
  for (const std::int64_t count : known)
    to_pass.push_back(static_cast<std::int64_t>(share * static_cast<double>(count)));
  std::vector<std::uint32_t> starts(known.size());
  for (int shift = 32 - kDigitBits; shift >= 0; shift -= kDigitBits) {
    const auto counts =
        sum_stored(local, known.size() * kDigits, collective, [&](std::int64_t* own, size_t c, float value) {
          const std::uint32_t digits = order_of(value) >> shift;
          own[c * kDigits + digits % kDigits] += digits >> kDigitBits == starts[c] ? 1 : 0;
        });
    for (size_t c = 0; c < known.size(); ++c) {
      std::uint32_t digit = 0;
      for (; digit + 1 < kDigits && counts[c * kDigits + digit] <= to_pass[c]; ++digit)
        to_pass[c] -= counts[c * kDigits + digit];
      starts[c] = starts[c] << kDigitBits | digit;
    }
  }
  std::vector<float> quantiles;
  for (size_t c = 0; c < known.size(); ++c) quantiles.push_back(known[c] > 0 ? value_at(starts[c]) : 0);
  return quantiles;
}

ColumnStatistics column_statistics(const Scan& local, Collective& collective) {
  const size_t columns = local.columns();
  const Census census = census_of(local);
  StoredExtremes extremes(columns);
  for (const StoredExtremes& part : local.sum_on_threads(extremes, [](auto&own, const Input&rows) { own.add(rows); }))
    extremes.add(part);
  std::vector<std::int64_t> known = census.known();
  std::vector<std::int64_t> zeros(columns);
  for (size_t c = 0; c < columns; ++c) {
    zeros[c] = known[c] - extremes.counts[c];
    if (zeros[c] > 0) extremes.widen(c, 0);
  }
  std::vector<float>& highest = extremes.highest;
  std::vector<float>& negated_lowest = extremes.negated_lowest;
  collective.sum(std::span(zeros));
  std::int64_t rows = census.rows();
  collective.sum(std::span(&rows, 1));
  collective.sum(std::span(known));
  collective.maximum(highest);
  collective.maximum(negated_lowest);
  ColumnStatistics result{std::vector<double>(columns), std::vector<double>(columns)};
  if (rows == 0) return result;

  // Sums of integers have no order. Each term lies in [0, 1], and gets as many bits as the sum has room for.
  const double unit = std::ldexp(1.0, 62 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows))));
  const auto average = [&](const auto& term) {
    std::vector<std::int64_t> sums = sum_stored(
        local, columns, collective,
        [&](std::int64_t* own, size_t c, float value) { own[c] += static_cast<std::int64_t>(term(c, value) * unit); });
    for (size_t c = 0; c < columns; ++c) {
      if (zeros[c] > 0) sums[c] += zeros[c] * static_cast<std::int64_t>(term(c, 0) * unit);
    }
    std::vector<double> means(sums.begin(), sums.end());
    for (size_t c = 0; c < columns; ++c) means[c] /= unit * static_cast<double>(std::max<std::int64_t>(1, known[c]));
    return means;
  };
  std::vector<double> range(columns);
  std::vector<double> inverse(columns);
  for (size_t c = 0; c < columns; ++c) {
    range[c] = static_cast<double>(highest[c]) + negated_lowest[c];
    inverse[c] = range[c] > 0 ? 1 / range[c] : 0;
  }
  const auto scaled = [&](size_t c, double value) { return (value + negated_lowest[c]) * inverse[c]; };
  const auto centre = average(scaled);
  const auto variance = average([&](size_t c, double value) { return std::pow(scaled(c, value) - centre[c], 2); });
  for (size_t c = 0; c < columns; ++c) {
    if (known[c] == 0) continue;
    result.mean[c] = centre[c] * range[c] - negated_lowest[c];
    result.deviation[c] = std::sqrt(variance[c]) * range[c];
  }
  return result;
}

}  // namespace manywing
