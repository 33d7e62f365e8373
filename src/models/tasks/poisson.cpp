#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/head.h"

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

std::unique_ptr<Task> make_poisson(const TaskSetup& setup) { return make_head(setup, {loss, link, log_link}); }

}  // namespace manywing
