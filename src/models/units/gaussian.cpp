#include <numbers>

#include "kernels/vectors.h"
#include "models/unit_type.h"

namespace manywing {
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

}  // namespace manywing
