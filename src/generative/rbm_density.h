#pragma once

#include "generative/visible_units.h"

namespace manywing {

double log_sum_exp(std::span<const double> terms);

/// A trained RBM as a distribution over its visible units: p(v) = f(v) / Z, with the hidden units summed out of f.
/// For counts it is the distribution given the row's total, and each total has its own Z. Other units have the total 1.
///
/// Annealing goes between a base, whose units are independent, and the RBM. At a coupling c, the weights and the hidden
/// bias are c times the RBM's, and the visible bias is that part of the way from the base's to the RBM's.
class RbmDensity {
 public:
  /// The base gives the units these `means`.
  RbmDensity(const Parameters& parameters, const LayerId& layer, const UnitType& type,
             const std::vector<size_t>& groups, std::span<const double> means);

  size_t columns() const { return visible_.columns(); }

  /// log f of each row.
  std::vector<double> log_weights(ConstWindow rows, std::span<const float> totals) const;
  /// log p of one row under the base.
  double base_log_likelihood(std::span<const float> row, float total) const;
  double base_log_partition(float total) const;

  /// Z is a sum over 2^state_bits() states, of the hidden units or of fewer binary visible ones.
  size_t state_bits() const { return sums_over_visible_ ? columns() : hidden_units(); }
  /// In logarithms, of which it takes one for each binary unit on the other side.
  size_t state_cost() const { return sums_over_visible_ ? hidden_units() : normalizer_cost_ * columns(); }
  /// For each total, the log of what these states add to Z.
  std::vector<double> sum_states(size_t first, size_t count, std::span<const float> totals) const;

  /// Annealed importance sampling (Salakhutdinov and Murray 2008), with a chain for each total. Each gives an estimate
  /// of log Z, whose exponential is unbiased.
  std::vector<double> anneal(std::span<const float> totals, size_t steps, Noise noise) const;
  /// The reverse (Burda, Grosse and Salakhutdinov 2015), with a chain from each row. Each gives an estimate of log Z
  /// that tends to be too high.
  std::vector<double> anneal_back(ConstWindow rows, std::span<const float> totals, size_t steps, Noise noise) const;

 private:
  class Chains;

  size_t hidden_units() const { return visible_.hidden_units(); }
  /// What the hidden units get from the rows, with their bias.
  void find_input(ConstWindow rows, std::span<const float> totals, Window input) const;

  VisibleUnits visible_;
  std::span<const float> hidden_bias_;
  bool bias_per_count_;
  size_t normalizer_cost_;
  bool sums_over_visible_;
  std::vector<float> base_bias_;
  double base_log_normalizer_;
};

}  // namespace manywing
