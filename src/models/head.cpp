#include "models/head.h"

#include "kernels/vectors.h"

namespace manywing {

const TaskType& type_of(const TaskSettings& task) { return find_task_type(task.type, "tasks." + task.name + ".type"); }

Head::Head(const Arrays& parameters, const TaskSettings& settings, Compute compute)
    : type_(&type_of(settings)),
      loss_weight_(static_cast<float>(settings.weight)),
      weight_(&parameters.at("tasks/" + settings.name + "/weight")),
      bias_(&parameters.at("tasks/" + settings.name + "/bias")),
      multiplier_(compute.multiplier),
      scores_(compute.most_rows, weight_->columns()),
      target_row_(weight_->columns()),
      scratch_(weight_->columns()) {}

View Head::score(ConstView embedding) {
  const View scores = scores_.top(embedding.rows);
  multiplier_.multiply(embedding, weight_->view(), scores);
  add_bias(scores, bias_->flat());
  return scores;
}

View Head::predict(ConstView embedding) {
  const View scores = score(embedding);
  for (size_t r = 0; r < scores.rows; ++r) type_->link(scores.row(r));
  return scores;
}

void Head::add_loss(ConstView embedding, const Input& target, ExactSum& loss) {
  const View scores = score(embedding);
  for (size_t r = 0; r < scores.rows; ++r) {
    if (!target.has(r)) continue;
    target.values.copy_row(r, target_row_);
    loss.add(loss_weight_ * type_->loss(scores.row(r), target_row_, scratch_));
    if (loss_weight_ != 1) scale(scores.row(r), loss_weight_);
  }
  target.clear_absent(scores);
}

void Head::backward(ConstView embedding, GradientSum& gradient, View embedding_gradient) {
  const ConstView delta = scores_.top(embedding.rows);
  gradient.add_products(*weight_, embedding, delta);
  gradient.add_rows(*bias_, delta);
  multiplier_.multiply_transposed(delta, weight_->view(), embedding_gradient, Write::kAdd);
}

std::vector<std::optional<Head>> make_heads(const Settings& settings, const Arrays& parameters, Compute compute) {
  std::vector<std::optional<Head>> heads;
  for (const TaskSettings& task : settings.tasks) {
    heads.emplace_back();
    if (type_of(task).has_head()) heads.back().emplace(parameters, task, compute);
  }
  return heads;
}

}  // namespace manywing
