#include "kernels/activations.h"
#include "kernels/sampling.h"
#include "kernels/vectors.h"
#include "models/unit_type.h"

namespace manywing {
namespace {

/// Tran et al., Eq. 3.
void mean(VisibleRow row, std::span<const float> bias) { add_bias_sigmoid(as_row(row.values), bias); }

void sample(VisibleRow row, Key key, std::uint32_t row_number) {
  sample_bernoulli(as_row(row.values), {key, {&row_number, 1}}, as_row(row.values));
}

double log_normalizer(VisibleRow row, std::span<const float> bias) {
  add_scaled(bias, 1, row.values);
  return sigmoid_with_softplus(row.values);
}

double log_measure(std::span<const float> /*values*/, std::span<const size_t> /*groups*/) { return 0; }

}  // namespace

const UnitType kBinaryUnits{.mean = mean,
                            .sample = sample,
                            .variance = bernoulli_variance,
                            .bias_for_mean = logit_link,
                            .log_normalizer = log_normalizer,
                            .log_measure = log_measure};

}  // namespace manywing
