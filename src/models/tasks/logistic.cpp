#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/head.h"

namespace manywing {
namespace {

/// Tran et al., Eq. 11, for targets of 0 and 1.
double loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  const double hits = dot(scores, target);
  const double softplus = sigmoid_with_softplus(scores);
  add_scaled(target, -1, scores);
  return softplus - hits;
}

void link(std::span<float> scores) { sigmoid_with_softplus(scores); }

}  // namespace

std::unique_ptr<Task> make_logistic(const TaskSetup& setup) { return make_head(setup, {loss, link, logit_link}); }

}  // namespace manywing
