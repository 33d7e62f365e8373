#pragma once

#include "config/choices.h"
#include "kernels/products.h"
#include "models/parameters.h"

namespace manywing {

/// Where a product goes in a parameter: to as many rows as it has, from `first` on.
struct ParameterRows {
  ParameterRows(const Parameter& whole, size_t first_row = 0) : parameter(whole), first(first_row) {}

  const Parameter& parameter;
  size_t first;
};

/// Receives a loss's gradient as sums over the rows of a batch. Models hand over the factors and never multiply them,
/// so how the sums cross the ranks is none of their business. Unless the model is divided among them, all
/// ranks and threads make the same calls, even with no rows. The factors may change as soon as a call returns.
class GradientSum {
 public:
  virtual ~GradientSum() = default;

  /// Adds left^T right to the gradient of `target` [m x n], with left [rows x m] and right [rows x n].
  virtual void add_products(ParameterRows target, const Rows& left, ConstWindow right) = 0;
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
  size_t inputs() const { return inputs_.count(); }
  size_t units() const { return weight_->columns(); }
  /// The same layer with only some of its inputs. Its products are a part of the sums that `activate` needs.
  Layer over(Range inputs) const;
  /// The rows of the weight that its inputs have.
  ConstWindow weights() const { return weight_->values().slice_rows(inputs_); }

  /// output = activation(input weight + bias); with the sigmoid, Tran et al., Eq. 4.
  void forward(const Rows& input, Window output) const { run(input, activation, output); }
  /// The same without the activation.
  void find_input(const Rows& input, Window output) const { run(input, Activation::kLinear, output); }
  /// The two halves of `forward`, for a layer without a bias per count.
  void multiply(const Rows& input, Window output) const { multiplier.multiply(input, weights(), output); }
  void activate(Window output) const { add_bias_and_apply(activation, output); }
  /// result = above weight^T, for values [rows x units] that travel down.
  void backward(ConstWindow above, Window result) const;
  /// Adds the gradients of weight and bias, given the gradient [rows x units] at the activation's input.
  void add_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient);
  void add_weight_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient) const;
  void add_bias_gradient(const Rows& input, ConstWindow delta, GradientSum& gradient);

  /// Turns the gradient at the output into that at the activation's input. Dropout kept a share `kept` of `output`.
  void through_activation(Window gradient, ConstWindow output, float kept) const;

  Multiplier multiplier;
  Activation activation = Activation::kSigmoid;
  bool frozen = false;

 private:
  void run(const Rows& input, Activation function, Window output) const;
  void add_bias_and_apply(Activation function, Window output) const;

  LayerId id_;
  const Parameter* weight_;
  const Parameter* bias_;
  Range inputs_;
  bool bias_per_count_;
  Matrix totals_;
};

}  // namespace manywing
