#pragma once

#include "training/gradient.h"
#include "training/stage.h"

namespace manywing {

/// A minibatch method that moves the arrays of a Gradient, each at its own rate.
class Optimizer {
 public:
  static Optimizer sgd(Gradient& gradient, double momentum) { return {gradient, false, momentum}; }
  static Optimizer adamw(Gradient& gradient) { return {gradient, true, 0}; }

  /// Steps against the finished gradient, averaged over the batch. `rate_factor` scales every learning rate.
  void update(const Step& step, float rate_factor = 1);
  void add_to(State& state);

 private:
  Optimizer(Gradient& gradient, bool adamw, double momentum);
  /// Gives every copy the mean of all, each weighted by the rows that it has seen.
  void average();

  Gradient* gradient_;
  bool adamw_;
  float momentum_;
  float rows_since_average_ = 0;
  std::vector<Matrix> first_;   ///< the velocity, or AdamW's mean
  std::vector<Matrix> second_;  ///< AdamW's mean square
};

}  // namespace manywing
