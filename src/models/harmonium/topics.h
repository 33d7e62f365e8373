#pragma once

#include "core/exact_sum.h"
#include "models/model_family.h"

namespace manywing {

/// A harmonium's embedding: the means of its Gaussian topics, v = the sum over the views of x W.
class Topics final : public Encoder {
 public:
  Topics(const Settings& settings, const Parameters& parameters, Compute compute);

  size_t dimensions() const override { return topics_.columns(); }
  size_t most_rows() const override { return topics_.rows(); }
  ConstWindow encode(std::span<const Input> views) override;
  std::vector<Operation> operations() const override;

  /// Adds `weight` times the multiclass hinge loss of the labelled rows to `loss`, and its sub-gradient with respect to
  /// each W to `gradient`. `classifier` is V [topics x classes]; it is held fixed.
  void add_hinge(std::span<const Input> views, const Input& labels, ConstWindow classifier, float weight,
                 GradientSum& gradient, ExactSum& loss);

 private:
  std::vector<const Parameter*> weights_;
  Multiplier multiplier_;
  Matrix topics_;
  Matrix scores_;
};

}  // namespace manywing
