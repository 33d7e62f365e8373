#pragma once

#include "config/settings.h"
#include "core/exact_sum.h"
#include "models/layer.h"
#include "models/unit_type.h"

namespace manywing {

/// A sparse restricted Boltzmann machine: a Layer, its array `<name>/visible_bias`, and a type of visible unit.
class Rbm {
 public:
  /// `groups` are the widths of the visible softmax groups, as in VisibleRow.
  Rbm(const Arrays& parameters, const std::string& name, const UnitType& type, std::vector<size_t> groups,
      PretrainSettings settings, Compute compute);

  /// Sums the negated CD update (Tran et al., Eqs. 5-7) over the present rows of `data` [rows x inputs], and adds their
  /// squared reconstruction errors to `error`. `first_step` starts a persistent chain from the data.
  void sum_gradient(const Input& data, Noise noise, bool first_step, GradientSum& gradient, ExactSum& error);

  /// The hidden sample of each lane's persistent chain [lanes x units]. Without persistence it is only scratch.
  Matrix& chain() { return sample_; }

 private:
  void reconstruct(ConstView hidden, ConstView data, Noise noise, View visible) const;

  Layer layer_;
  const Matrix* visible_bias_;
  const UnitType* type_;
  std::vector<size_t> groups_;
  PretrainSettings settings_;
  // Each row of the data is followed by its row of the negative phase, so that one product sums both phases.
  Matrix visible_;
  Matrix hidden_;
  Matrix sample_;
};

}  // namespace manywing
