#pragma once

#include <string>

#include "kernels/products.h"
#include "models/gradient_sum.h"

namespace manywing {

/// What a model needs to know to set its working memory aside, once.
struct Compute {
  size_t most_rows;
  Multiplier multiplier;
};

/// A layer of units over the arrays `<name>/weight` [inputs x units] and `<name>/bias` [1 x units].
class Layer {
 public:
  Layer(const Arrays& parameters, std::string name, bool bias_per_count, Compute compute);

  const std::string& name() const { return name_; }
  const Matrix& weight() const { return *weight_; }
  size_t inputs() const { return weight_->rows(); }
  size_t units() const { return weight_->columns(); }

  /// output = activation(input weight + bias); with the sigmoid, Tran et al., Eq. 4.
  void forward(const Rows& input, View output) const;
  /// result = above weight^T, for values [rows x units] that travel down.
  void backward(ConstView above, View result) const;
  /// Adds the gradients of weight and bias, given the gradient [rows x units] at the activation's input.
  void add_gradient(const Rows& input, ConstView delta, GradientSum& gradient);

  /// Turns the gradient at the output into that at the activation's input. Dropout kept a share `kept` of `output`.
  void through_activation(View gradient, ConstView output, float kept) const;

  enum class Activation : std::uint8_t { kSigmoid, kRelu, kLinear };
  Activation activation = Activation::kSigmoid;
  bool frozen = false;

 private:
  std::string name_;
  const Matrix* weight_;
  const Matrix* bias_;
  bool bias_per_count_;
  Multiplier multiplier_;
  Matrix totals_;
};

}  // namespace manywing
