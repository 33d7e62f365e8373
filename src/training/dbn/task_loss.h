#pragma once

#include "training/dbn/lower_outputs.h"
#include "training/stage.h"

namespace manywing {

/// The arrays that step C learns: those of the layers that are not frozen, and of the heads.
std::vector<Trainable> finetuned_arrays(const Context& context);

/// The objective of step C: the weighted sum of the tasks' losses, through the layers that are not frozen.
class TaskLoss {
 public:
  /// Copies that learn `apart` send nothing between averages, so there a task compares only a rank's own rows.
  TaskLoss(const Context& context, bool apart);

  /// Starts each new head at its targets' column means.
  void start_heads();
  /// Adds a batch's losses, one for each task, and their gradient. Without `noise` nothing is dropped out.
  void add_batch(const Batch& batch, std::optional<Noise> noise, GradientSum& gradient, std::span<ExactSum> losses);

 private:
  /// Computes the frozen lower layers once, and returns the rest.
  Architecture set_aside_frozen();
  /// Marks whole views of the gathered rows as absent, but never a row's last.
  void drop_views(Noise noise);

  Context context_;
  bool drops_views_;
  LowerOutputs lower_;
  std::vector<BatchBuffer> inputs_;
  std::vector<float> input_dropout_;
  Network network_;
  std::vector<Input> batch_;
  std::vector<BatchBuffer> targets_;
  std::vector<std::unique_ptr<Task>> tasks_;
  Matrix embedding_gradient_;
};

}  // namespace manywing
