#pragma once

#include "models/network/ensemble.h"
#include "models/tasks/task.h"
#include "training/network/lower_outputs.h"
#include "training/stage.h"

namespace manywing {

/// The layers that step C goes through for each batch, and this rank's inputs to them.
struct FreeLayers {
  /// Computes the frozen lower layers once.
  explicit FreeLayers(const Context& context);

  std::vector<Architecture> members;
  std::vector<SharedRows> inputs;
  std::vector<float> input_dropout;
};

/// One way of a batch through those layers and back. Without noise, nothing is dropped out.
class Pass {
 public:
  Pass(const FreeLayers& layers, const Context& context, Compute compute);

  /// The batch's inputs. They may be given other marks of presence before `forward`.
  std::span<Input> gather(const Batch& batch, std::optional<Noise> noise);
  ConstWindow forward(std::optional<Noise> noise);
  /// `embedding_gradient` is used up.
  void backward(Window embedding_gradient, GradientSum& gradient) {
    network_.backward(batch_, embedding_gradient, gradient);
  }

 private:
  std::vector<BatchBuffer> buffers_;
  std::vector<float> input_dropout_;
  float dropout_;
  Ensemble network_;
  std::vector<Input> batch_;
};

/// For a task that splits rows: takes each part of a batch through the layers, and the task's gradient back.
class PartPasses {
 public:
  PartPasses(Task& task, size_t parts, const FreeLayers& layers, const Context& context, Compute compute);

  void add_batch(const Batch& batch, std::optional<Noise> noise, GradientSum& gradient, ExactSum& loss);

 private:
  Task* task_;
  std::unique_ptr<RowSplitter> splitter_;
  std::vector<Pass> passes_;
  /// The views themselves, with nothing dropped out.
  std::vector<BatchBuffer> view_buffers_;
  std::vector<Input> views_;
  Matrix embeddings_;
  Matrix embedding_gradients_;
};

}  // namespace manywing
