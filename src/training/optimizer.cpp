#include "training/optimizer.h"

#include <utility>
#include "kernels/updates.h"
#include "kernels/vectors.h"

namespace manywing {

Optimizer::Optimizer(Gradient& gradient, bool adamw, double momentum)
    : gradient_(&gradient), adamw_(adamw), momentum_(static_cast<float>(momentum)) {
  for (const Trainable& array : gradient.arrays()) {
    first_.emplace_back(adamw || momentum > 0 ? array.values->rows() : 0, array.values->columns());
    second_.emplace_back(adamw ? array.values->rows() : 0, array.values->columns());
    gradient.share_state(first_.size() - 1, 0, first_.back());
    gradient.share_state(second_.size() - 1, 1, second_.back());
  }
}

void Optimizer::update(const Step& step, float rate_factor) {
  const auto rows = static_cast<float>(gradient_->rows_of(step.batch));
  const auto move = [&](size_t i, size_t first, std::span<float> slope) {
    const Trainable& array = gradient_->arrays()[i];
    const auto part = [&](Matrix& all) {
      return all.size() == 0 ? all.flat() : all.flat().subspan(first, slope.size());
    };
    const UpdateRates rates{array.learning_rate * step.rate_factor * rate_factor, 1 / rows, array.weight_decay};
    if (adamw_) {
      adamw_update(part(*array.values), slope, part(first_[i]), part(second_[i]), rates,
                   static_cast<double>(step.number + 1));
    } else {
      momentum_update(part(*array.values), slope, part(first_[i]), rates, momentum_);
    }
  };
  if (rows > 0) gradient_->for_each_own(std::cref(move));
  rows_since_average_ += rows;
  if (step.ends_round && gradient_->is_local()) average();
  gradient_->meet(0);
}

void Optimizer::average() {
  const float own_rows = std::exchange(rows_since_average_, 0);
  float all_rows = own_rows;
  gradient_->sum_over_copies({&all_rows, 1});
  // The gradient has been used, so its buffer carries one set of arrays after another.
  const auto average_arrays = [&](const auto& array_at) {
    const auto load = [&](size_t i, size_t first, std::span<float> buffer) {
      affine(array_at(i).flat().subspan(first, buffer.size()), own_rows / all_rows, 0, buffer);
    };
    const auto store = [&](size_t i, size_t first, std::span<float> buffer) {
      std::ranges::copy(buffer, &array_at(i).flat()[first]);
    };
    const auto [first, end] = gradient_->own_range();
    gradient_->for_each_stored(std::cref(load));
    gradient_->sum_over_copies(gradient_->flat().subspan(first, end - first));
    gradient_->for_each_stored(std::cref(store));
  };
  average_arrays([&](size_t i) -> Matrix& { return *gradient_->arrays()[i].values; });
  // The state too, so that a checkpoint holds nothing that belongs to a rank.
  if (adamw_ || momentum_ > 0) average_arrays([&](size_t i) -> Matrix& { return first_[i]; });
  if (adamw_) average_arrays([&](size_t i) -> Matrix& { return second_[i]; });
}

void Optimizer::add_to(State& state) {
  for (size_t i = 0; i < first_.size(); ++i) {
    const std::string& name = gradient_->arrays()[i].name;
    if (first_[i].size() > 0) state.replicated[(adamw_ ? "mean/" : "velocity/") + name] = &first_[i];
    if (second_[i].size() > 0) state.replicated["square/" + name] = &second_[i];
  }
}

}  // namespace manywing
