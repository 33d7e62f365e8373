#include "training/optimizer.h"

#include "kernels/updates.h"

namespace manywing {

Optimizer::Optimizer(Gradient& gradient, bool adamw, double momentum)
    : gradient_(&gradient), adamw_(adamw), momentum_(static_cast<float>(momentum)) {
  for (const Trainable& array : gradient.arrays()) {
    first_.emplace_back(adamw || momentum > 0 ? array.values->rows() : 0, array.values->columns());
    second_.emplace_back(adamw ? array.values->rows() : 0, array.values->columns());
  }
}

void Optimizer::update(const Step& step, float rate_factor) {
  for (size_t i = 0; i < first_.size(); ++i) {
    const Trainable& array = gradient_->arrays()[i];
    const std::span<const float> slope(gradient_->of(i).data, array.values->size());
    const UpdateRates rates{array.learning_rate * rate_factor, 1 / static_cast<float>(step.batch.global_rows),
                            array.weight_decay};
    if (adamw_) {
      adamw_update(array.values->flat(), slope, first_[i].flat(), second_[i].flat(), rates,
                   static_cast<double>(step.number + 1));
    } else {
      momentum_update(array.values->flat(), slope, first_[i].flat(), rates, momentum_);
    }
  }
}

void Optimizer::add_to(State& state) {
  for (size_t i = 0; i < first_.size(); ++i) {
    const std::string& name = gradient_->arrays()[i].name;
    if (first_[i].size() > 0) state.replicated[(adamw_ ? "mean/" : "velocity/") + name] = &first_[i];
    if (second_[i].size() > 0) state.replicated["square/" + name] = &second_[i];
  }
}

}  // namespace manywing
