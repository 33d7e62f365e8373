#pragma once

#include "training/network/passes.h"

namespace manywing {

/// The arrays that step C learns: those of the layers that are not frozen, and of the heads.
std::vector<Trainable> finetuned_arrays(const Context& context);

/// The objective of step C: the weighted sum of the tasks' losses, through the layers that are not frozen.
class TaskLoss {
 public:
  /// For one thread's part of each batch.
  TaskLoss(const Context& context, const MakePass& make_pass, Compute compute, const WholeBatch& whole_batch);

  /// Starts each new head at its targets' column means.
  void start_heads();
  /// Adds a batch's losses, one for each task, and their gradient. Without `noise` nothing is dropped out.
  void add_batch(const Batch& batch, std::optional<Noise> noise, GradientSum& gradient, std::span<ExactSum> losses);

 private:
  /// For the tasks that take the embedding of the whole row.
  void add_whole_rows(const Batch& batch, std::optional<Noise> noise, GradientSum& gradient,
                      std::span<ExactSum> losses);
  /// Marks whole views of the gathered rows as absent, but never a row's last.
  void drop_views(Noise noise, std::span<Input> views);

  Context context_;
  std::vector<std::unique_ptr<Task>> tasks_;
  std::map<size_t, BatchBuffer> targets_;  ///< by task, of those that read an array
  std::unique_ptr<Pass> whole_rows_;       ///< null without such tasks
  std::vector<double> drop_rates_;         ///< by view
  Matrix had_;                             ///< [rows x views]
  Matrix present_;                         ///< [views x rows], after some have been dropped
  Matrix embedding_gradient_;
  std::map<size_t, PartPasses> parts_;  ///< by task, of those that split rows
};

}  // namespace manywing
