#include "kernels/vectors.h"
#include "models/head.h"

namespace manywing {
namespace {

/// Tran et al., Eq. 10.
double loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  return 0.5 * subtract(scores, target, scores);
}

void link(std::span<float> /*scores*/) {}

}  // namespace

std::unique_ptr<Task> make_regression(const TaskSetup& setup) { return make_head(setup, {loss, link, identity_link}); }

}  // namespace manywing
