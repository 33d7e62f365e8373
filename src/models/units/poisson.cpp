#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/unit_type.h"

namespace manywing {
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
