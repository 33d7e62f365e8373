#pragma once

#include "models/tasks/agreement.h"
#include "training/dbn/pass.h"

namespace manywing {

/// Takes the two parts of each row of a batch through the network, for an agreement task.
class AgreementPasses {
 public:
  AgreementPasses(const FreeLayers& layers, const Context& context, Compute compute);

  void add_batch(Task& task, const Batch& batch, std::optional<Noise> noise, GradientSum& gradient, ExactSum& loss);

 private:
  std::vector<Pass> passes_;
  std::vector<Dealer> dealers_;
  /// The views themselves, with nothing dropped out.
  std::vector<BatchBuffer> view_buffers_;
  std::vector<Input> views_;
  Likeness likeness_;
  Matrix embeddings_;
  Matrix embedding_gradients_;
};

}  // namespace manywing
