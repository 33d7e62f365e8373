#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/head.h"

namespace manywing {
namespace {

/// Tran et al., Eq. 13 with all labels as candidates: one softmax, summed over the labels that the row has.
double loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  const float labels = sum(target);
  const double hits = dot(scores, target);
  const double log_total = softmax(scores, labels);
  add_scaled(target, -1, scores);
  return labels * log_total - hits;
}

void link(std::span<float> scores) { softmax(scores); }

}  // namespace

std::unique_ptr<Task> make_labels(const TaskSetup& setup) { return make_head(setup, {loss, link, log_link}); }

}  // namespace manywing
