#pragma once

#include <string>

#include "config/choices.h"
#include "kernels/products.h"
#include "models/gradient_sum.h"

namespace manywing {

/// What a model needs to know to set its working memory aside, once.
struct Compute {
  size_t most_rows;
  Multiplier multiplier;
};

/// A layer of units with a weight [inputs x units] and a bias [1 x units].
class Layer {
 public:
  Layer(const Parameters& parameters, LayerId id, bool bias_per_count, Compute compute);

  const LayerId& id() const { return id_; }
  const Parameter& weight() const { return *weight_; }
  const Parameter& bias() const { return *bias_; }
  /// Whether the bias is multiplied by the sum of the row's inputs.
  bool has_bias_per_count() const { return bias_per_count_; }
  size_t inputs() const { return weight_->rows(); }
  size_t units() const { return weight_->columns(); }

  /// output = activation(input weight + bias); with the sigmoid, Tran et al., Eq. 4.
  void forward(const Rows& input, Window output) const;
  /// result = above weight^T, for values [rows x units] that travel down.
  void backward(ConstWindow above, Window result) const;
  /// Adds the gradients of weight and bias, given the gradient [rows x units] at the activation's input.
  void add_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient);
  void add_bias_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient);

  /// Turns the gradient at the output into that at the activation's input. Dropout kept a share `kept` of `output`.
  void through_activation(Window gradient, ConstWindow output, float kept) const;

  Activation activation = Activation::kSigmoid;
  bool frozen = false;

 private:
  LayerId id_;
  const Parameter* weight_;
  const Parameter* bias_;
  bool bias_per_count_;
  Multiplier multiplier_;
  Matrix totals_;
};

}  // namespace manywing
