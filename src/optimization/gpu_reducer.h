#pragma once

#include "kernels/cuda/tape.h"
#include "optimization/reducer.h"

namespace manywing {

/// Sums the gradient of one batch on a GPU, within a step of its tape. A sum over the ranks goes through their hosts.
class GpuReducer final : private GradientSum {
 public:
  /// `all_ranks` is null if this rank learns from its own rows.
  GpuReducer(Gradient gradient, Tape& tape, Collective* all_ranks);

  /// `add` gives the factors, as thread 0.
  void sum(const std::function<void(size_t thread, GradientSum&)>& add);

  /// For an array that is updated sparsely, a column that is not 0 for each row that the batch has touched.
  ConstWindow touched_rows(size_t array) { return as_column(marks_of(array)); }

 private:
  void add_products(ParameterRows target, const Rows& left, ConstWindow right) override;
  void add_rows(const Parameter& parameter, ConstWindow rows) override;
  /// How the next term of an array's gradient is written.
  Write next_write(size_t array);
  std::span<float> marks_of(size_t array) { return gradient_.layout().sparse_rows(array).of(marks_); }

  Gradient gradient_;
  Tape* tape_;
  Collective* all_ranks_;
  std::vector<Write> writes_;  ///< by array
  Floats marks_;
};

}  // namespace manywing
