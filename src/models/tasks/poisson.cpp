#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/task_type.h"
#include "models/unit_type.h"

namespace manywing {
namespace {

/// Tran et al., Eq. 12, without the constant log(y!).
double loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  const double hits = dot(scores, target);
  const double rates = exponentiate(scores);
  add_scaled(target, -1, scores);
  return rates - hits;
}

void link(std::span<float> scores) { exponentiate(scores); }

}  // namespace

const TaskType kPoissonTask{"poisson", Domain::kCount, Outcome::kCounts, {}, loss, link, log_link};

}  // namespace manywing
