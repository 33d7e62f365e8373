#pragma once

#include "config/choices.h"
#include "kernels/products.h"
#include "models/parameters.h"

namespace manywing {

/// Receives a loss's gradient as sums over the rows of a batch. Models hand over the factors and never multiply them,
/// so how the sums cross the ranks is none of their business. Every rank makes the same calls, even with no rows.
/// The factors may change as soon as a call returns.
class GradientSum {
 public:
  virtual ~GradientSum() = default;

  /// Adds left^T right to the gradient of `parameter` [m x n], with left [rows x m] and right [rows x n].
  virtual void add_products(const Parameter& parameter, const Rows& left, ConstWindow right) = 0;
  /// Adds each of `rows` [rows x n] to the gradient of `parameter` [1 x n].
  virtual void add_rows(const Parameter& parameter, ConstWindow rows) = 0;
};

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
  void forward(const Rows& input, Window output) const { run(input, activation, output); }
  /// The same without the activation.
  void find_input(const Rows& input, Window output) const { run(input, Activation::kLinear, output); }
  /// result = above weight^T, for values [rows x units] that travel down.
  void backward(ConstWindow above, Window result) const;
  /// Adds the gradients of weight and bias, given the gradient [rows x units] at the activation's input.
  void add_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient);
  void add_bias_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient);

  /// Turns the gradient at the output into that at the activation's input. Dropout kept a share `kept` of `output`.
  void through_activation(Window gradient, ConstWindow output, float kept) const;

  Multiplier multiplier;
  Activation activation = Activation::kSigmoid;
  bool frozen = false;

 private:
  void run(const Rows& input, Activation function, Window output) const;

  LayerId id_;
  const Parameter* weight_;
  const Parameter* bias_;
  bool bias_per_count_;
  Matrix totals_;
};

}  // namespace manywing
