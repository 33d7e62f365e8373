#pragma once

#include "config/settings.h"
#include "core/exact_sum.h"
#include "models/layer.h"
#include "models/task_type.h"

namespace manywing {

/// One task's linear map from the embedding: `tasks/<name>/weight` [dimensions x outputs] and `tasks/<name>/bias`.
class Head {
 public:
  Head(const Arrays& parameters, const TaskSettings& settings, Compute compute);

  const TaskType& type() const { return *type_; }

  /// What users see [rows x outputs]. Valid until the next call.
  View predict(ConstView embedding);
  /// Adds the weighted loss of the present rows to `loss`.
  void add_loss(ConstView embedding, const Input& target, ExactSum& loss);
  /// After `add_loss`: adds this head's gradients, and the loss's gradient to `embedding_gradient`.
  void backward(ConstView embedding, GradientSum& gradient, View embedding_gradient);

 private:
  View score(ConstView embedding);

  const TaskType* type_;
  float loss_weight_;
  const Matrix* weight_;
  const Matrix* bias_;
  Multiplier multiplier_;
  Matrix scores_;
  std::vector<float> target_row_;
  TaskScratch scratch_;
};

const TaskType& type_of(const TaskSettings& task);
/// One for each task; empty where the task has none.
std::vector<std::optional<Head>> make_heads(const Settings& settings, const Arrays& parameters, Compute compute);

}  // namespace manywing
