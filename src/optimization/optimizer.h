#pragma once

#include <array>

#include "config/choices.h"
#include "core/matrix.h"
#include "kernels/cpu/updates.h"

namespace manywing {

/// What a stage needs besides the model's parameters to go on exactly where it was. Nothing in it belongs to a rank.
struct State {
  std::map<std::string, Window> replicated;
  std::map<std::string, std::vector<Window>> per_lane{};  ///< a row for each of this rank's lanes, thread by thread
  std::map<std::string, double*> numbers{};
};

/// A rule that moves values against their gradient. It keeps nothing: its state is handed in with the values.
class Optimizer {
 public:
  /// Each has a float for each value, as far as `state_names` goes.
  using Memory = std::array<std::span<float>, 2>;

  static Optimizer sgd(double momentum) { return {Method::kSgd, momentum}; }
  static Optimizer adamw() { return {Method::kAdamW, 0}; }

  /// As checkpoints have them.
  Words state_names() const {
    if (method_ == Method::kAdamW) return {"mean", "square"};
    return momentum_ > 0 ? Words{"velocity"} : Words();
  }

  float momentum() const { return momentum_; }

  void update(std::span<float> values, std::span<const float> slope, Memory state, UpdateRates rates,
              AdamCorrections corrections) const {
    if (method_ == Method::kSgd) return momentum_update(values, slope, state[0], rates, momentum_);
    adamw_update(values, slope, state[0], state[1], rates, corrections);
  }

 private:
  Optimizer(Method method, double momentum) : method_(method), momentum_(static_cast<float>(momentum)) {}

  Method method_;
  float momentum_;
};

}  // namespace manywing
