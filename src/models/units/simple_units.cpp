#include <numbers>
#include "kernels/activations.h"
#include "kernels/sampling.h"
#include "kernels/vectors.h"
#include "models/units/unit_type.h"

namespace manywing {
namespace {

/// Tran et al., Eq. 3.
void binary_mean(VisibleRow row, std::span<const float> bias) { add_bias_sigmoid(as_row(row.values), bias); }

void binary_sample(VisibleRow row, Key key, std::uint32_t row_number) {
  sample_bernoulli(as_row(row.values), {key, {&row_number, 1}}, as_row(row.values));
}

double binary_log_normalizer(VisibleRow row, std::span<const float> bias) {
  add_scaled(bias, 1, row.values);
  return sigmoid_with_softplus(row.values);
}

double binary_log_measure(std::span<const float> /*values*/, std::span<const size_t> /*groups*/) { return 0; }

}  // namespace

const UnitType kBinaryUnits{.mean = binary_mean,
                            .sample = binary_sample,
                            .variance = bernoulli_variance,
                            .bias_for_mean = logit_link,
                            .log_normalizer = binary_log_normalizer,
                            .log_measure = binary_log_measure};

namespace {

/// Tran et al., Eq. 8. The variance is 1.
void gaussian_mean(VisibleRow row, std::span<const float> bias) { add_scaled(bias, 1, row.values); }

void gaussian_sample(VisibleRow row, Key key, std::uint32_t row_number) {
  for (size_t i = 0; i < row.values.size(); ++i) row.values[i] += key.normal(row_number, i);
}

void variance(std::span<float> means) { std::ranges::fill(means, 1.0F); }

double gaussian_log_normalizer(VisibleRow row, std::span<const float> bias) {
  gaussian_mean(row, bias);
  return precise_dot(row.values, row.values) / 2;
}

/// The standard normal density.
double gaussian_log_measure(std::span<const float> values, std::span<const size_t> /*groups*/) {
  return -(precise_dot(values, values) + static_cast<double>(values.size()) * std::log(2 * std::numbers::pi)) / 2;
}

}  // namespace

const UnitType kGaussianUnits{.mean = gaussian_mean,
                              .sample = gaussian_sample,
                              .variance = variance,
                              .bias_for_mean = identity_link,
                              .log_normalizer = gaussian_log_normalizer,
                              .log_measure = gaussian_log_measure,
                              .wing_arrays = {Role::kVisibleBias, Role::kSigma}};

namespace {

/// The constrained Poisson rates of Tran et al., section 3.2: they add up to the row's total.
void poisson_mean(VisibleRow row, std::span<const float> bias) {
  add_scaled(bias, 1, row.values);
  softmax(row.values, sum(row.data));
}

void poisson_sample(VisibleRow row, Key key, std::uint32_t row_number) {
  for (size_t i = 0; i < row.values.size(); ++i) row.values[i] = key.poisson(row_number, i, row.values[i]);
}

}  // namespace

// Given their total, Poisson counts are multinomial: so many draws from one categorical group.
const UnitType kPoissonUnits{.mean = poisson_mean,
                             .sample = poisson_sample,
                             .variance = poisson_variance,
                             .bias_for_mean = log_link,
                             .stand_in = &kCategoricalUnits};

}  // namespace manywing
