#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/task_type.h"
#include "models/unit_type.h"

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

const TaskType kLogisticTask{"logistic", Domain::kBinary, Outcome::kFlags, {}, loss, link, logit_link};

}  // namespace manywing
