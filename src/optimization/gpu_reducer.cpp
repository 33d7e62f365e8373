#include "optimization/gpu_reducer.h"

#include "kernels/batch.h"

namespace manywing {

GpuReducer::GpuReducer(Gradient gradient, Tape& tape, Collective* all_ranks)
    : gradient_(gradient),
      tape_(&tape),
      all_ranks_(all_ranks),
      writes_(gradient.layout().arrays().size()),
      marks_(gradient.layout().sparse_row_count()) {}

void GpuReducer::sum(const std::function<void(size_t, GradientSum&)>& add) {
  std::ranges::fill(writes_, Write::kReplace);
  for (size_t array = 0; array < writes_.size(); ++array) batch::fill(as_row(marks_of(array)), 0);
  add(0, *this);
  for (size_t array = 0; array < writes_.size(); ++array) {
    if (writes_[array] == Write::kReplace) batch::fill(gradient_.of(array), 0);
  }
  if (all_ranks_ == nullptr) return;
  for (const std::span<float> values : {gradient_.flat(), std::span<float>(marks_)})
    tape_->visit_host(values, [this, values] { all_ranks_->sum(values); });
}

Write GpuReducer::next_write(size_t array) { return std::exchange(writes_[array], Write::kAdd); }

void GpuReducer::add_products(ParameterRows target, const Rows& left, ConstWindow right) {
  expect(!left.is_sparse() && left.columns() == target.parameter.rows(), "a GPU takes dense factors of whole arrays");
  const size_t array = gradient_.layout().index_of(target.parameter);
  tape_->multiply({left.dense(), true}, {right}, gradient_.of(array), next_write(array));
  constexpr size_t kWidth = rules::MarkColumns::kWidth;
  const std::span<float> marks = marks_of(array);
  tape_->add(divided_up(marks.size(), kWidth), rules::MarkColumns{left.dense(), as_row(marks)});
}

void GpuReducer::add_rows(const Parameter& parameter, ConstWindow rows) {
  const size_t array = gradient_.layout().index_of(parameter);
  batch::sum_rows(rows, gradient_.of(array).flat(), next_write(array));
}

}  // namespace manywing
