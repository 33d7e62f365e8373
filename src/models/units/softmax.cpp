#include <numeric>

#include "kernels/cpu/activations.h"
#include "kernels/cpu/vectors.h"
#include "kernels/special.h"
#include "models/units/unit_type.h"

// Groups of units that share a softmax. A categorical group is drawn from once; the replicated softmax
// (Salakhutdinov and Hinton) is one group that is drawn from once for each word of the row.
namespace manywing {
namespace {

/// Calls `visit(first unit, the group's values, the group's observed total)`.
template <class Visit>
void for_each_group(VisibleRow row, const Visit& visit) {
  size_t first = 0;
  for (const size_t width : row.groups) {
    visit(first, row.values.subspan(first, width), sum(row.data.subspan(first, width)));
    first += width;
  }
}

/// For draws that far outnumber the units. Each unit takes a binomial share of those that the units before it have
/// left.
void sample_by_unit(std::span<float> values, size_t remaining, Key key, std::uint32_t row_number) {
  double rest = std::accumulate(values.begin(), values.end(), 0.0);
  for (size_t unit = 0; unit < values.size(); ++unit) {
    const bool is_last = unit + 1 == values.size() || values[unit] >= rest;
    const size_t count = is_last ? remaining : draw_binomial(remaining, values[unit] / rest, key, row_number, unit);
    rest -= std::exchange(values[unit], static_cast<float>(count));
    remaining -= count;
  }
}

/// Walks the units and the draws together. The draws come in falling order, each the largest of those that remain.
void softmax_sample(VisibleRow row, Key key, std::uint32_t row_number) {
  for_each_group(row, [&](size_t first, std::span<float> values, float total) {
    const Key draws = key.with(first);
    auto remaining = static_cast<size_t>(std::lround(total));
    constexpr size_t kMostDrawsOfUnit = 100;
    if (remaining > kMostDrawsOfUnit * values.size()) return sample_by_unit(values, remaining, draws, row_number);
    const auto next = [&](double above) {
      return above * std::pow(1 - draws.uniform(row_number, remaining), 1 / static_cast<double>(remaining));
    };
    double bound = std::accumulate(values.begin(), values.end(), 0.0);
    double draw = remaining > 0 ? next(bound) : 0;
    for (float& value : values) {
      bound -= value;
      const bool is_last = &value == &values.back();
      for (value = 0; remaining > 0 && (draw > bound || is_last); ++value) {
        if (--remaining > 0) draw = next(draw);
      }
    }
  });
}

double softmax_log_normalizer(VisibleRow row, std::span<const float> bias) {
  add_scaled(bias, 1, row.values);
  double result = 0;
  for_each_group(row,
                 [&](size_t /*first*/, std::span<float> values, float total) { result += total * softmax(values); });
  return result;
}

/// The number of orders in which each group's draws can have come.
double softmax_log_measure(std::span<const float> values, std::span<const size_t> groups) {
  double result = 0;
  for (const size_t width : groups) {
    result += log_gamma(sum(values.first(width)) + 1.0);
    for (const float count : values.first(width)) result -= count > 1 ? log_gamma(count + 1.0) : 0;
    values = values.subspan(width);
  }
  return result;
}

}  // namespace

const UnitType kReplicatedSoftmaxUnits{.mean = mean_by_rule<rules::UnitMean::kSoftmax>,
                                       .mean_rule = rules::UnitMean::kSoftmax,
                                       .sample = softmax_sample,
                                       .variance = poisson_variance,
                                       .bias_for_mean = log_link,
                                       .log_normalizer = softmax_log_normalizer,
                                       .log_measure = softmax_log_measure,
                                       .bias_per_count = true};

const UnitType kCategoricalUnits{.mean = mean_by_rule<rules::UnitMean::kSoftmax>,
                                 .mean_rule = rules::UnitMean::kSoftmax,
                                 .sample = softmax_sample,
                                 .variance = bernoulli_variance,
                                 .bias_for_mean = log_link,
                                 .log_normalizer = softmax_log_normalizer,
                                 .log_measure = softmax_log_measure};

}  // namespace manywing
