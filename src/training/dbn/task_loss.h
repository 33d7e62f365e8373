#pragma once

#include "models/tasks/neighbours.h"
#include "training/dbn/lower_outputs.h"
#include "training/trainer.h"

namespace manywing {

/// The objective of step C: the weighted sum of the tasks' losses, through the layers that are not frozen.
class TaskLoss {
 public:
  explicit TaskLoss(const Context& context);

  Gradient& gradient() { return *gradient_; }
  Words names() const;
  /// Starts each new head at its targets' column means.
  void start_heads();
  /// Adds a batch's losses, one for each task, and their gradient. Without `noise` nothing is dropped out.
  void add_batch(const Batch& batch, std::optional<Noise> noise, std::span<ExactSum> losses);
  std::optional<std::string> divergence(std::span<const ExactSum> losses) const;

 private:
  /// Computes the frozen lower layers once, and returns the rest.
  Architecture set_aside_frozen();
  void add_neighbour_losses();
  /// Marks whole views of the gathered rows as absent, but never a row's last.
  void drop_views(Noise noise);

  Context context_;
  LowerOutputs lower_;
  std::vector<BatchBuffer> inputs_;
  std::vector<float> input_dropout_;
  std::vector<BatchBuffer> targets_;
  std::vector<Input> batch_;
  std::optional<Network> network_;
  std::vector<std::optional<Head>> heads_;
  SingleProcess alone_;
  std::vector<std::optional<NeighbourLoss>> neighbours_;  ///< for each task without a head
  bool drops_views_;
  Matrix embedding_gradient_;
  std::unique_ptr<Gradient> gradient_;
};

/// Whether `finetune.freeze` covers a layer.
bool is_frozen(const std::string& layer, const Words& freeze);

}  // namespace manywing
