#pragma once

#include <cmath>
#include <optional>

#include "config/choices.h"
#include "kernels/batch.h"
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
  std::span<const size_t> groups;  ///< widths of the softmax groups; or the number of units, if not all values are
};

struct Thurstonian;

/// A kind of visible unit: the distribution of a view given the hidden units.
struct UnitType {
  /// Turns the input from the hidden units into the units' means, given the visible bias.
  void (*mean)(VisibleRow row, std::span<const float> bias);
  /// The same as a rule, for the types that a GPU can train.
  std::optional<rules::UnitMean> mean_rule{};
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
  /// What a column of `log_normalizer` costs, against a binary one.
  size_t normalizer_cost = 1;
  /// For units that have no such density: those with the same means that do.
  const UnitType* stand_in = nullptr;
  /// Whether the hidden bias is multiplied by the row's total.
  bool bias_per_count = false;
  /// The arrays [1 x columns] that the units have besides their weights: in an RBM, and in a harmonium.
  std::vector<Role> rbm_arrays{Role::kVisibleBias};
  std::vector<Role> wing_arrays{Role::kVisibleBias};

  // For units that cannot be drawn from their means, or started one by one. Each takes the place of that above.
  void (*sample_from_input)(VisibleRow row, std::span<const float> bias, Key key, std::uint32_t row_number) = nullptr;
  void (*biases_for_means)(std::span<const double> means, size_t units, std::span<float> bias) = nullptr;
  /// Moves the weight and the visible bias to the nearest that give a distribution. Null if all do.
  void (*constrain)(Window weight, std::span<float> bias, size_t units) = nullptr;
  /// For Gaussian units that are seen only through inequalities.
  const Thurstonian* thurstonian = nullptr;

  const UnitType& with_density() const { return stand_in == nullptr ? *this : *stand_in; }

  /// As `mean`, for the rows of a batch.
  void find_means(Window values, ConstWindow observed, std::span<const size_t> groups,
                  std::span<const float> bias) const {
    if (mean_rule)
      return batch::for_rows(values.rows,
                             rules::VisibleMeans{*mean_rule, values, observed, as_row(bias), as_row(groups)});
    for (size_t r = 0; r < values.rows; ++r) mean({values.row(r), observed.row(r), groups}, bias);
  }

  /// Turns the input from the hidden units into a sample.
  void draw(VisibleRow row, std::span<const float> bias, Key key, std::uint32_t row_number) const {
    if (sample_from_input != nullptr) return sample_from_input(row, bias, key, row_number);
    mean(row, bias);
    sample(row, key, row_number);
  }

  void start_bias(std::span<const double> means, std::span<const size_t> groups, std::span<float> bias) const {
    if (biases_for_means != nullptr) return biases_for_means(means, groups.front(), bias);
    std::ranges::transform(means, bias.begin(), bias_for_mean);
  }
};

template <rules::UnitMean kRule>
void mean_by_rule(VisibleRow row, std::span<const float> bias) {
  rules::VisibleMeans{kRule, as_row(row.values), as_row(row.data), as_row(bias), as_row(row.groups)}(CpuOps(), 0);
}

inline void bernoulli_variance(std::span<float> means) {
  for (float& mean : means) mean *= 1 - mean;
}

inline void poisson_variance(std::span<float> /*means*/) {}

extern const UnitType kBinaryUnits;
extern const UnitType kGaussianUnits;
extern const UnitType kPoissonUnits;
extern const UnitType kReplicatedSoftmaxUnits;
extern const UnitType kCategoricalUnits;
extern const UnitType kOrdinalUnits;
extern const UnitType kRankUnits;
extern const UnitType kBetaUnits;
extern const UnitType kIntervalUnits;

inline const UnitType& units_of(ViewType type) {
  const std::array table{&kGaussianUnits,    &kPoissonUnits,  &kBinaryUnits, &kReplicatedSoftmaxUnits,
                         &kCategoricalUnits, &kOrdinalUnits,  &kRankUnits,   &kBetaUnits,
                         &kIntervalUnits,    &kGaussianUnits, &kBinaryUnits};
  return *table.at(static_cast<size_t>(type));
}

}  // namespace manywing
