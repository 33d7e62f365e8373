
#include "kernels/activations.h"
#include "models/tasks/head.h"

namespace manywing {
namespace {

/// The multiclass hinge of Chen and Zhu: max over c of ([c != y] + score_c) - score_y.
double max_margin_loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  const size_t truth = index_of_largest(target);
  if (target[truth] == 0) {  // A class that training never saw.
    std::ranges::fill(scores, 0.0F);
    return 0;
  }
  scores[truth] -= 1;
  const size_t rival = index_of_largest(scores);
  const double hinge = scores[rival] - scores[truth];
  std::ranges::fill(scores, 0.0F);
  scores[rival] += 1;
  scores[truth] -= 1;
  return hinge;
}

void max_margin_link(std::span<float> scores) { softmax(scores); }

}  // namespace

std::unique_ptr<Task> make_max_margin(const TaskSetup& setup) {
  return make_head(setup, {max_margin_loss, max_margin_link, no_bias});
}

}  // namespace manywing
