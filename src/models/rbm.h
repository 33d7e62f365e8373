#pragma once

#include "config/settings.h"
#include "models/layer.h"
#include "models/phases.h"
#include "models/unit_type.h"

namespace manywing {

/// A sparse restricted Boltzmann machine: a Layer, a bias for its inputs, and their type of visible unit.
class Rbm {
 public:
  /// `groups` are the widths of the visible softmax groups, as in VisibleRow.
  Rbm(const Parameters& parameters, const LayerId& layer, const UnitType& type, std::vector<size_t> groups,
      const PretrainSettings& settings, Compute compute);

  /// Sums the negated CD update (Tran et al., Eqs. 5-7) over the known cells of `data` [rows x inputs], and adds their
  /// squared reconstruction errors to `error`. `first_step` starts a persistent chain from the data.
  void sum_gradient(const Input& data, Noise noise, bool first_step, GradientSum& gradient, ExactSum& error);

  /// The hidden sample of each lane's persistent chain [lanes x units]. Without persistence it is only scratch.
  Window chain() { return sample_.window(); }

 private:
  void run_positive_phase(const Rows& data);
  void run_negative_phase(const Input& data, Noise noise, bool first_step);
  void reconstruct(ConstWindow hidden, const Input& data, Noise noise);

  Layer layer_;
  const Parameter* visible_bias_;
  const UnitType* type_;
  std::vector<size_t> groups_;
  PretrainSettings settings_;
  Phases visible_;
  Phases hidden_;
  Matrix sample_;
};

}  // namespace manywing
