#pragma once

#include "core/exact_sum.h"
#include "kernels/vectors.h"
#include "models/layer.h"
#include "models/unit_type.h"

namespace manywing {

/// One group of visible units: the arrays `<name>/weight` [columns x topics], `<name>/visible_bias`, and for real units
/// their fixed deviations `<name>/sigma`.
struct Wing {
  /// `is_label` marks the single categorical variable of a tri-wing harmonium.
  Wing(const Arrays& parameters, const std::string& name, const UnitType& units, std::vector<size_t> softmax_groups,
       bool label, size_t most_rows);

  const Matrix* weight;
  const Matrix* bias;
  const Matrix* sigma;
  const UnitType* type;
  std::vector<size_t> groups;
  bool is_label;
  /// Holds nothing. Its "gradient" is the sum over the batch of each unit's variance in the negative phase.
  Matrix variances;
  /// Each row of the data, followed by its mean in the negative phase.
  Matrix visible;
};

/// The exponential-family harmonium with Gaussian topics of Chen and Zhu, over any number of wings.
class Harmonium {
 public:
  Harmonium(std::vector<Wing> wings, size_t mean_field_rounds, Compute compute);

  std::vector<Wing>& wings() { return wings_; }

  /// Sums the gradient of contrastive divergence under mean field (their Eq. 6) over the rows of `data`, which has an
  /// entry for each wing, and adds each wing's squared reconstruction error to `errors`.
  void sum_gradient(std::span<const Input> data, GradientSum& gradient, std::span<ExactSum> errors);

  /// Completes the summed gradient, in which `of(parameter)` is a View. E[x_i v_k] is more than a product of means,
  /// because v_k contains x_i: it has the further term Var(x_i) W_ik.
  template <class Of>
  void add_variance_terms(const Of& of) const {
    for (const Wing& wing : wings_) {
      const View variances = of(wing.variances);
      const View slope = of(*wing.weight);
      for (size_t i = 0; i < slope.rows; ++i) add_scaled(wing.weight->row(i), variances(0, i), slope.row(i));
    }
  }

 private:
  void infer_means(Wing& wing, const Input& data, ConstView topics) const;
  void add_gradient(Wing& wing, const Input& data, GradientSum& gradient, ExactSum& error);

  std::vector<Wing> wings_;
  size_t rounds_;
  Multiplier multiplier_;
  /// Each row's topics from the data, negated, followed by those of the negative phase.
  Matrix topics_;
  Matrix own_topics_;
};

}  // namespace manywing
