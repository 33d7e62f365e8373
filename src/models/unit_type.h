#pragma once

#include <string_view>

#include "core/domain.h"
#include "core/matrix.h"
#include "core/random.h"

namespace manywing {

/// One row of visible units.
struct VisibleRow {
  std::span<float> values;
  std::span<const float> data;     ///< the observed row, whose total some types keep
  std::span<const size_t> groups;  ///< widths of the softmax groups, for types that have them
};

/// A kind of visible unit: the distribution of a view given the hidden units.
struct UnitType {
  std::string_view name;
  Domain domain;
  double learning_rate;
  std::span<const std::string_view> transform;  ///< the default
  /// Whether the hidden bias is multiplied by the row's total.
  bool bias_per_count;
  /// Turns the input from the hidden units into the units' means, given the visible bias.
  void (*mean)(VisibleRow row, std::span<const float> bias);
  /// Turns means into a sample.
  void (*sample)(VisibleRow row, Key key, std::uint32_t row_number);
  /// Turns means into variances, taking the units as independent.
  void (*variance)(std::span<float> means);
  /// The visible bias under which a unit has this mean while the weights are zero.
  float (*bias_for_mean)(double mean);
};

/// `key` is the setting that gave the name.
const UnitType& find_unit_type(std::string_view name, std::string_view key);

/// Links that several unit and task types share. They keep a mean of 0 or 1 from giving an infinite bias.
float identity_link(double mean);
float logit_link(double mean);
float log_link(double mean);

void bernoulli_variance(std::span<float> means);
void poisson_variance(std::span<float> means);

extern const UnitType kBinaryUnits;
extern const UnitType kGaussianUnits;
extern const UnitType kPoissonUnits;
extern const UnitType kReplicatedSoftmaxUnits;
extern const UnitType kCategoricalUnits;

}  // namespace manywing
