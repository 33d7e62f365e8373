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

  std::vector<Architecture> members;  ///< with the multiplier of the steps
  std::vector<SharedRows> inputs;
  std::vector<float> input_dropout;

 private:
  void skip_frozen_layers(const Context& context);
};

/// One way of a thread's rows through those layers and back. Without noise, nothing is dropped out.
class Pass {
 public:
  virtual ~Pass() = default;

  /// Says which rows have each view. They may be given other marks of presence before `forward`.
  virtual std::span<Input> gather(const Batch& batch, std::optional<Noise> noise) = 0;
  virtual ConstWindow forward(std::optional<Noise> noise) = 0;
  /// `embedding_gradient` is used up.
  virtual void backward(Window embedding_gradient, GradientSum& gradient) = 0;
};

using MakePass = std::function<std::unique_ptr<Pass>()>;

/// The thread takes its rows through all layers itself.
std::unique_ptr<Pass> make_whole_pass(const FreeLayers& layers, const Context& context, size_t most_rows);

/// What the tower of a view takes: the `coded` rows if there are any, or else the `values`, with some dropped out.
Rows noisy_input(RowStore& values, std::optional<Window> coded, float dropout, size_t view, std::optional<Noise> noise);
/// The key of a pass's noise in the layers. Below it each view has its own, and the joint layers have the next.
inline constexpr std::uint64_t kLayerNoise = 1;

/// For a task that splits rows: takes each part of a batch through the layers, and the task's gradient back.
class PartPasses {
 public:
  PartPasses(Task& task, size_t parts, const MakePass& make_pass, const Context& context, size_t most_rows);

  void add_batch(const Batch& batch, std::optional<Noise> noise, GradientSum& gradient, ExactSum& loss);

 private:
  Task* task_;
  std::unique_ptr<RowSplitter> splitter_;
  std::vector<std::unique_ptr<Pass>> passes_;
  /// The views themselves, with nothing dropped out.
  std::vector<BatchBuffer> view_buffers_;
  std::vector<Input> views_;
  Matrix embeddings_;
  Matrix embedding_gradients_;
};

}  // namespace manywing
