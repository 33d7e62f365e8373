#include "kernels/activations.h"
#include "kernels/sampling.h"
#include "models/unit_type.h"

namespace manywing {
namespace {

/// Tran et al., Eq. 3.
void mean(VisibleRow row, std::span<const float> bias) { add_bias_sigmoid(as_row(row.values), bias); }

void sample(VisibleRow row, Key key, std::uint32_t row_number) {
  sample_bernoulli(as_row(row.values), {key, {&row_number, 1}}, as_row(row.values));
}

}  // namespace

const UnitType kBinaryUnits{
    .mean = mean, .sample = sample, .variance = bernoulli_variance, .bias_for_mean = logit_link};

}  // namespace manywing
