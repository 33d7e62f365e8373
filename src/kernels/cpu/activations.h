#pragma once

#include "core/matrix.h"

namespace manywing {

/// x = sigmoid(x + bias) in every row.
void add_bias_sigmoid(Window x, std::span<const float> bias);
/// x = sigmoid(x). Returns the sum of log(1 + exp(x)) over the values that came in.
float sigmoid_with_softplus(std::span<float> x);
/// x = exp(x). Returns their sum.
float exponentiate(std::span<float> x);
/// x = total * softmax(x). Returns log(sum(exp(x))) of the values that came in.
double softmax(std::span<float> x, float total = 1);

/// Turns the gradient at a sigmoid layer's output into the gradient at its input. `output` is taken after dropout,
/// which kept a share `kept` of the units and scaled them up.
void sigmoid_backward(Window gradient, ConstWindow output, float kept);

/// x = max(0, x + bias) in every row.
void add_bias_rectify(Window x, std::span<const float> bias);
/// As sigmoid_backward, for that.
void rectify_backward(Window gradient, ConstWindow output, float kept);

}  // namespace manywing
