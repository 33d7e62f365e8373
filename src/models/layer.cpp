#include "models/layer.h"

#include "kernels/batch.h"

namespace manywing {
namespace {

rules::Curve curve_of(Activation activation) {
  if (activation == Activation::kLinear) return rules::Curve::kStraight;
  return activation == Activation::kSigmoid ? rules::Curve::kSigmoid : rules::Curve::kRectifier;
}

}  // namespace

Layer::Layer(const Parameters& parameters, LayerId id, bool bias_per_count, Compute compute)
    : multiplier(compute.multiplier),
      id_(std::move(id)),
      weight_(&parameters.at(id_, Role::kWeight)),
      bias_(&parameters.at(id_, Role::kBias)),
      inputs_{0, weight_->rows()},
      bias_per_count_(bias_per_count),
      totals_(bias_per_count ? 2 * compute.most_rows : 0, 1) {}  // An RBM passes both of its phases at once.

Layer Layer::over(Range inputs) const {
  Layer part = *this;
  part.inputs_ = inputs;
  return part;
}

void Layer::run(const Rows& input, Activation function, Window output) const {
  multiply(input, output);
  if (bias_per_count_) batch::for_rows(output.rows, rules::AddBiasPerCount{input, bias_->values(), output});
  add_bias_and_apply(function, output);
}

void Layer::add_bias_and_apply(Activation function, Window output) const {
  batch::activate(curve_of(function), output, bias_->flat());
}

void Layer::through_activation(Window gradient, ConstWindow output, float kept) const {
  batch::multiply_by_slope(curve_of(activation), gradient, output, kept);
}

void Layer::backward(ConstWindow above, Window result) const {
  multiplier.multiply_transposed(above, weights(), result);
}

void Layer::add_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient) {
  add_weight_gradient(input, delta, gradient);
  add_bias_gradient(input, delta, gradient);
}

void Layer::add_weight_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient) const {
  if (!frozen) gradient.add_products({*weight_, inputs_.first}, input, delta);
}

void Layer::add_bias_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient) {
  if (frozen) return;
  if (!bias_per_count_) return gradient.add_rows(*bias_, delta);
  batch::for_rows(delta.rows, rules::SumEachRow{input, totals_.top(delta.rows)});
  gradient.add_products(*bias_, totals_.top(delta.rows), delta);
}

}  // namespace manywing
