#include "models/layer.h"

#include "kernels/activations.h"
#include "kernels/vectors.h"

namespace manywing {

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
  if (bias_per_count_) {
    for (size_t r = 0; r < output.rows; ++r) add_scaled(bias_->flat(), sum(input.values(r)) - 1, output.row(r));
  }
  add_bias_and_apply(function, output);
}

void Layer::add_bias_and_apply(Activation function, Window output) const {
  if (function == Activation::kSigmoid) add_bias_sigmoid(output, bias_->flat());
  if (function == Activation::kRelu) add_bias_rectify(output, bias_->flat());
  if (function == Activation::kLinear) add_bias(output, bias_->flat());
}

void Layer::through_activation(Window gradient, ConstWindow output, float kept) const {
  if (activation == Activation::kSigmoid) sigmoid_backward(gradient, output, kept);
  if (activation == Activation::kRelu) rectify_backward(gradient, output, kept);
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
  for (size_t r = 0; r < delta.rows; ++r) totals_(r, 0) = sum(input.values(r));
  gradient.add_products(*bias_, totals_.top(delta.rows), delta);
}

}  // namespace manywing
