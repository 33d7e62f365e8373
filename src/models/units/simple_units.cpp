#include <numbers>
#include "kernels/cpu/activations.h"
#include "kernels/cpu/sampling.h"
#include "kernels/cpu/vectors.h"
#include "models/units/unit_type.h"

namespace manywing {
namespace {

void binary_sample(VisibleRow row, Key key, std::uint32_t row_number) {
  sample_bernoulli(as_row(row.values), {key, {&row_number, 1}}, as_row(row.values));
}

double binary_log_normalizer(VisibleRow row, std::span<const float> bias) {
  add_scaled(bias, 1, row.values);
  return sigmoid_with_softplus(row.values);
}

double binary_log_measure(std::span<const float> /*values*/, std::span<const size_t> /*groups*/) { return 0; }

}  // namespace

const UnitType kBinaryUnits{.mean = mean_by_rule<rules::UnitMean::kBinary>,
                            .mean_rule = rules::UnitMean::kBinary,
                            .sample = binary_sample,
                            .variance = bernoulli_variance,
                            .bias_for_mean = logit_link,
                            .log_normalizer = binary_log_normalizer,
                            .log_measure = binary_log_measure};

namespace {

void gaussian_sample(VisibleRow row, Key key, std::uint32_t row_number) {
  for (size_t i = 0; i < row.values.size(); ++i) row.values[i] += key.normal(row_number, i);
}

void variance(std::span<float> means) { std::ranges::fill(means, 1.0F); }

double gaussian_log_normalizer(VisibleRow row, std::span<const float> bias) {
  add_scaled(bias, 1, row.values);
  return precise_dot(row.values, row.values) / 2;
}

/// The standard normal density.
double gaussian_log_measure(std::span<const float> values, std::span<const size_t> /*groups*/) {
  return -(precise_dot(values, values) + static_cast<double>(values.size()) * std::log(2 * std::numbers::pi)) / 2;
}

}  // namespace

const UnitType kGaussianUnits{.mean = mean_by_rule<rules::UnitMean::kGaussian>,
                              .mean_rule = rules::UnitMean::kGaussian,
                              .sample = gaussian_sample,
                              .variance = variance,
                              .bias_for_mean = identity_link,
                              .log_normalizer = gaussian_log_normalizer,
                              .log_measure = gaussian_log_measure,
                              .wing_arrays = {Role::kVisibleBias, Role::kSigma}};

namespace {

void poisson_sample(VisibleRow row, Key key, std::uint32_t row_number) {
  for (size_t i = 0; i < row.values.size(); ++i) row.values[i] = key.poisson(row_number, i, row.values[i]);
}

}  // namespace

// Given their total, Poisson counts are multinomial: so many draws from one categorical group.
const UnitType kPoissonUnits{.mean = mean_by_rule<rules::UnitMean::kPoisson>,
                             .mean_rule = rules::UnitMean::kPoisson,
                             .sample = poisson_sample,
                             .variance = poisson_variance,
                             .bias_for_mean = log_link,
                             .stand_in = &kCategoricalUnits};

}  // namespace manywing
