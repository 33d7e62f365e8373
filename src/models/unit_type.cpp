#include "models/unit_type.h"

#include <array>
#include <cmath>

#include "core/errors.h"

namespace manywing {
namespace {

constexpr double kRarest = 1e-4;

}  // namespace

const UnitType& find_unit_type(std::string_view name, std::string_view key) {
  const std::array table{&kGaussianUnits, &kPoissonUnits, &kBinaryUnits, &kReplicatedSoftmaxUnits, &kCategoricalUnits};
  return find_named(table, name, key);
}

void bernoulli_variance(std::span<float> means) {
  for (float& mean : means) mean *= 1 - mean;
}

void poisson_variance(std::span<float> /*means*/) {}

float identity_link(double mean) { return static_cast<float>(mean); }

float logit_link(double mean) { return log_link(mean) - log_link(1 - mean); }

float log_link(double mean) { return static_cast<float>(std::log(std::max(mean, kRarest))); }

}  // namespace manywing
