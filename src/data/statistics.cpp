#include "data/statistics.h"

#include <bit>

namespace manywing {
namespace {

/// Calls `visit(column, value)` for the values that present rows store. A sparse row leaves out its zeros.
template <class Visit>
void for_each_stored(const Input& input, const Visit& visit) {
  for (size_t r = 0; r < input.values.rows(); ++r) {
    if (!input.has(r)) continue;
    const auto values = input.values.values(r);
    const auto indices = input.values.indices(r);
    for (size_t i = 0; i < values.size(); ++i) visit(indices.empty() ? i : indices[i], values[i]);
  }
}

}  // namespace

ColumnStatistics column_statistics(const Input& local, Collective& collective) {
  const size_t columns = local.values.columns();
  std::vector<std::int64_t> rows(1);
  for (size_t r = 0; r < local.values.rows(); ++r) rows[0] += local.has(r) ? 1 : 0;

  std::vector<std::int64_t> zeros(columns, rows[0]);
  std::vector<float> highest(columns, std::numeric_limits<float>::lowest());
  std::vector<float> negated_lowest = highest;
  const auto widen = [&](size_t column, float value) {
    highest[column] = std::max(highest[column], value);
    negated_lowest[column] = std::max(negated_lowest[column], -value);
  };
  for_each_stored(local, [&](size_t column, float value) {
    widen(column, value);
    --zeros[column];
  });
  for (size_t c = 0; c < columns; ++c) {
    if (zeros[c] > 0) widen(c, 0);
  }
  collective.sum(std::span(rows));
  collective.maximum(highest);
  collective.maximum(negated_lowest);
  ColumnStatistics result{std::vector<double>(columns), std::vector<double>(columns)};
  if (rows[0] == 0) return result;

  // Sums of integers have no order. Each term lies in [0, 1], and gets as many bits as the sum has room for.
  const double unit = std::ldexp(1.0, 62 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows[0]))));
  const auto average = [&](const auto& term) {
    std::vector<std::int64_t> sums(columns);
    for_each_stored(local, [&](size_t c, float value) { sums[c] += static_cast<std::int64_t>(term(c, value) * unit); });
    for (size_t c = 0; c < columns; ++c) {
      if (zeros[c] > 0) sums[c] += zeros[c] * static_cast<std::int64_t>(term(c, 0) * unit);
    }
    collective.sum(std::span(sums));
    std::vector<double> means(sums.begin(), sums.end());
    for (double& mean : means) mean /= unit * static_cast<double>(rows[0]);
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
    result.mean[c] = centre[c] * range[c] - negated_lowest[c];
    result.deviation[c] = std::sqrt(variance[c]) * range[c];
  }
  return result;
}

}  // namespace manywing
