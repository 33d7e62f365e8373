#include "kernels/activations.h"
#include "kernels/sampling.h"
#include "kernels/vectors.h"
#include "models/unit_type.h"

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

}  // namespace manywing
