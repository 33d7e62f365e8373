#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/tasks/head.h"

namespace manywing {
namespace {

/// Tran et al., Eq. 10.
double squared_loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  return 0.5 * subtract(scores, target, scores);
}

/// Tran et al., Eq. 11, for targets of 0 and 1.
double logistic_loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  const double hits = dot(scores, target);
  const double softplus = sigmoid_with_softplus(scores);
  add_scaled(target, -1, scores);
  return softplus - hits;
}

/// Tran et al., Eq. 12, without the constant log(y!).
double poisson_loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  const double hits = dot(scores, target);
  const double rates = exponentiate(scores);
  add_scaled(target, -1, scores);
  return rates - hits;
}

/// Tran et al., Eq. 13 with all labels as candidates: one softmax, summed over the labels that the row has.
double softmax_loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  const float labels = sum(target);
  const double hits = dot(scores, target);
  const double log_total = softmax(scores, labels);
  add_scaled(target, -1, scores);
  return labels * log_total - hits;
}

}  // namespace

std::unique_ptr<Task> make_regression(const TaskSetup& setup) {
  return make_head(setup, {squared_loss, [](std::span<float> /*scores*/) {}, identity_link});
}

std::unique_ptr<Task> make_logistic(const TaskSetup& setup) {
  return make_head(setup, {logistic_loss, [](std::span<float> scores) { sigmoid_with_softplus(scores); }, logit_link});
}

std::unique_ptr<Task> make_poisson(const TaskSetup& setup) {
  return make_head(setup, {poisson_loss, [](std::span<float> scores) { exponentiate(scores); }, log_link});
}

std::unique_ptr<Task> make_labels(const TaskSetup& setup) {
  return make_head(setup, {softmax_loss, [](std::span<float> scores) { softmax(scores); }, log_link});
}

}  // namespace manywing
