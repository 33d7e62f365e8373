#include "models/layer.h"

#include "kernels/activations.h"
#include "kernels/vectors.h"

namespace manywing {

Layer::Layer(const Arrays& parameters, std::string name, bool bias_per_count, Compute compute)
    : name_(std::move(name)),
      weight_(&parameters.at(name_ + "/weight")),
      bias_(&parameters.at(name_ + "/bias")),
      bias_per_count_(bias_per_count),
      multiplier_(compute.multiplier),
      totals_(bias_per_count ? 2 * compute.most_rows : 0, 1) {}  // An RBM passes both of its phases at once.

void Layer::forward(const Rows& input, View output) const {
  multiplier_.multiply(input, weight_->view(), output);
  if (bias_per_count_) {
    for (size_t r = 0; r < output.rows; ++r) add_scaled(bias_->flat(), sum(input.values(r)) - 1, output.row(r));
  }
  if (activation == Activation::kSigmoid) add_bias_sigmoid(output, bias_->flat());
  if (activation == Activation::kRelu) add_bias_rectify(output, bias_->flat());
  if (activation == Activation::kLinear) add_bias(output, bias_->flat());
}

void Layer::through_activation(View gradient, ConstView output, float kept) const {
  if (activation == Activation::kSigmoid) sigmoid_backward(gradient, output, kept);
  if (activation == Activation::kRelu) rectify_backward(gradient, output, kept);
}

void Layer::backward(ConstView above, View result) const {
  multiplier_.multiply_transposed(above, weight_->view(), result);
}

void Layer::add_gradient(const Rows& input, ConstView delta, GradientSum& gradient) {
  if (frozen) return;
  gradient.add_products(*weight_, input, delta);
  if (!bias_per_count_) return gradient.add_rows(*bias_, delta);
  for (size_t r = 0; r < delta.rows; ++r) totals_(r, 0) = sum(input.values(r));
  gradient.add_products(*bias_, totals_.top(delta.rows), delta);
}

}  // namespace manywing
