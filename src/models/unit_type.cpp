#include "models/unit_type.h"

#include <array>

namespace manywing {

const UnitType& units_of(ViewType type) {
  const std::array table{&kGaussianUnits, &kPoissonUnits, &kBinaryUnits, &kReplicatedSoftmaxUnits, &kCategoricalUnits};
  return *table.at(static_cast<size_t>(type));
}

void bernoulli_variance(std::span<float> means) {
  for (float& mean : means) mean *= 1 - mean;
}

void poisson_variance(std::span<float> /*means*/) {}

}  // namespace manywing
