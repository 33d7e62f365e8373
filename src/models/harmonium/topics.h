#pragma once

#include "core/exact_sum.h"
#include "models/model_family.h"

namespace manywing {

/// A harmonium's embedding: the means of its Gaussian topics, v = the sum over the views of x W.
class Topics final : public Embedder {
 public:
  Topics(const Settings& settings, const Parameters& parameters, Compute compute);

  size_t dimensions() const override { return topics_.columns(); }
  size_t most_rows() const override { return topics_.rows(); }
  ConstWindow embed(std::span<const Input> views) override;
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

/// The multiclass SVM of Crammer and Singer, without a bias: V [features x classes] that minimises
/// |V|^2 / 2 + cost * (the sum over the rows of max_c ([c != y] + (V_c - V_y) . x)).
/// It descends the dual a row at a time until the duality gap is 0.2% of that, and is a function of its arguments
/// alone.
Matrix solve_svm(ConstWindow features, std::span<const std::uint32_t> labels, size_t classes, double cost);

}  // namespace manywing
