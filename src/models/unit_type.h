#pragma once

#include <cmath>

#include "config/choices.h"
#include "models/parameters.h"

namespace manywing {

// The bias that gives a mean while the weights are zero. A mean of 0 or 1 gives a finite one.

inline float identity_link(double mean) { return static_cast<float>(mean); }
inline float log_link(double mean) { return static_cast<float>(std::log(std::max(mean, 1e-4))); }
inline float logit_link(double mean) { return log_link(mean) - log_link(1 - mean); }
inline float no_bias(double /*mean*/) { return 0; }

/// An input so low that its unit takes no share of a softmax, and has no probability or rate of its own.
inline constexpr float kNoShare = -1e4F;

/// One row of visible units.
struct VisibleRow {
  std::span<float> values;
  std::span<const float> data;     ///< the observed row, whose total some types keep
  std::span<const size_t> groups;  ///< widths of the softmax groups, for types that have them
};

/// A kind of visible unit: the distribution of a view given the hidden units.
struct UnitType {
  /// Turns the input from the hidden units into the units' means, given the visible bias.
  void (*mean)(VisibleRow row, std::span<const float> bias);
  /// Turns means into a sample.
  void (*sample)(VisibleRow row, Key key, std::uint32_t row_number);
  /// Turns means into variances, taking the units as independent.
  void (*variance)(std::span<float> means);
  /// The visible bias under which a unit has this mean while the weights are zero.
  float (*bias_for_mean)(double mean);
  /// The units' density is measure(v) exp(v . (input + bias)) over a normaliser. This gives the log of that
  /// normaliser, and uses the input up.
  double (*log_normalizer)(VisibleRow row, std::span<const float> bias) = nullptr;
  double (*log_measure)(std::span<const float> values, std::span<const size_t> groups) = nullptr;
  /// For units that have no such density: those with the same means that do.
  const UnitType* stand_in = nullptr;
  /// Whether the hidden bias is multiplied by the row's total.
  bool bias_per_count = false;
  /// The arrays [1 x columns] that the units have besides their weights: in an RBM, and in a harmonium.
  std::vector<Role> rbm_arrays{Role::kVisibleBias};
  std::vector<Role> wing_arrays{Role::kVisibleBias};

  const UnitType& with_density() const { return stand_in == nullptr ? *this : *stand_in; }
};

inline void bernoulli_variance(std::span<float> means) {
  for (float& mean : means) mean *= 1 - mean;
}

inline void poisson_variance(std::span<float> /*means*/) {}

extern const UnitType kBinaryUnits;
extern const UnitType kGaussianUnits;
extern const UnitType kPoissonUnits;
extern const UnitType kReplicatedSoftmaxUnits;
extern const UnitType kCategoricalUnits;

inline const UnitType& units_of(ViewType type) {
  const std::array table{&kGaussianUnits, &kPoissonUnits, &kBinaryUnits, &kReplicatedSoftmaxUnits, &kCategoricalUnits};
  return *table.at(static_cast<size_t>(type));
}

}  // namespace manywing
