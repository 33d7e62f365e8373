#pragma once

#include "models/layer.h"
#include "models/rbm/phases.h"
#include "models/units/unit_type.h"

namespace manywing {

/// One group of visible units, with a weight [columns x topics] and a visible bias.
struct Wing {
  /// `label` marks the single categorical variable of a tri-wing harmonium.
  Wing(const Parameters& parameters, const LayerId& id, const UnitType& units, std::vector<size_t> softmax_groups,
       bool label, size_t most_rows);

  const Parameter* weight;
  const Parameter* bias;
  const Parameter* sigma;  ///< the fixed deviations of real units; null for others
  const UnitType* type;
  std::vector<size_t> groups;
  bool is_label;
  /// Holds nothing. Its "gradient" is the sum over the batch of each unit's variance in the negative phase.
  /// Copies of a wing share it.
  std::shared_ptr<Parameter> variances;
  Phases visible;
};

/// The exponential-family harmonium with Gaussian topics of Chen and Zhu, over any number of wings.
class Harmonium {
 public:
  Harmonium(std::vector<Wing> wings, size_t mean_field_rounds, Compute compute);

  std::vector<Wing>& wings() { return wings_; }

  /// Sums the gradient of contrastive divergence under mean field (their Eq. 6) over the rows of `data`, which has an
  /// entry for each wing, and adds each wing's squared reconstruction error to `errors`.
  void sum_gradient(std::span<const Input> data, GradientSum& gradient, std::span<ExactSum> errors);

  /// Completes the summed gradient, in which `of(parameter)` is a Window. E[x_i v_k] is more than a product of means,
  /// because v_k contains x_i: it has the further term Var(x_i) W_ik.
  template <class Of>
  void add_variance_terms(const Of& of) const {
    for (const Wing& wing : wings_) {
      const Window variances = of(*wing.variances);
      const Window slope = of(*wing.weight);
      add_scaled_rows(wing.weight->values(), variances.row(0), slope);
    }
  }

 private:
  void infer_means(Wing& wing, const Input& data, ConstWindow topics) const;
  void add_gradient(Wing& wing, const Input& data, GradientSum& gradient, ExactSum& error);

  std::vector<Wing> wings_;
  size_t rounds_;
  Multiplier multiplier_;
  Phases topics_;
  Matrix own_topics_;
};

}  // namespace manywing
