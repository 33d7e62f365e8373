#pragma once

#include <functional>
#include <optional>

#include "config/settings.h"
#include "models/layer.h"
#include "models/rbm/phases.h"
#include "models/units/thurstonian.h"

namespace manywing {

/// For one of several threads that each have some of an RBM's visible units, and all rows of a batch.
struct VisibleShare {
  Range units;
  /// Replaces this thread's part of the hidden units' input by the sum of all parts.
  std::function<void(Window)> complete;
};

/// A sparse restricted Boltzmann machine: a Layer, a bias for its inputs, and their type of visible unit.
class Rbm {
 public:
  /// `groups` are the widths of the visible softmax groups, as in VisibleRow. `coding` has the statistics of the view's
  /// coding, if it has one. A `share` needs binary units and no persistent chain.
  Rbm(const Parameters& parameters, const LayerId& layer, const UnitType& type, std::vector<size_t> groups,
      const PretrainSettings& settings, Compute compute, const Arrays* coding = nullptr,
      std::optional<VisibleShare> share = {});

  /// Sums the negated CD update (Tran et al., Eqs. 5-7) over the known cells of `data` [rows x inputs], and adds their
  /// squared reconstruction errors to `error`. `first_step` starts a persistent chain from the data.
  void sum_gradient(const Input& data, Noise noise, bool first_step, GradientSum& gradient, ExactSum& error);

  /// The hidden sample of each lane's persistent chain [lanes x units], or of its tempered chains side by side. Without
  /// persistence it is only scratch.
  Window chain() { return sample_.window(); }

 private:
  void sum_phases(const Input& data, Noise noise, bool first_step, GradientSum& gradient, ExactSum& error);
  void infer_hidden(const Rows& visible, Window hidden) const;
  void add_visible_bias_gradient(ConstWindow slopes, GradientSum& gradient);
  void run_positive_phase(const Rows& data);
  void run_negative_phase(const Input& data, Noise noise, bool first_step);
  void reconstruct(ConstWindow hidden, float coupling, const Input& data, Noise noise, Window visible);

  // Parallel tempering. Level 0 is the RBM itself, and each further level has weaker weights.
  float coupling_at(size_t level) const;
  Window chain_at(size_t level, size_t rows) { return sample_.top(rows).slice_columns(level * units(), units()); }
  void run_tempered_chains(const Input& data, Noise noise, bool first_step);
  void sweep(const Input& data, Noise noise);
  float hidden_log_weight(std::span<const float> input, size_t level);
  void sample_hidden(ConstWindow input, size_t level, Noise noise);
  size_t units() const { return layer_.units(); }

  Layer layer_;
  Range visible_units_;
  std::function<void(Window)> complete_;  ///< empty if it has all visible units
  Matrix bias_slope_;                     ///< if it has not: zeros beside its own
  const Parameter* visible_bias_;
  const UnitType* type_;
  std::vector<size_t> groups_;
  PretrainSettings settings_;
  Phases visible_;
  Phases hidden_;
  Matrix sample_;
  std::optional<UtilitySampler> utilities_;
  // Only for tempering.
  Matrix rival_visible_;
  Matrix rival_input_;
  std::vector<float> scratch_;
};

}  // namespace manywing
