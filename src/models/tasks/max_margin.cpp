#include <algorithm>

#include "kernels/activations.h"
#include "models/task_type.h"

namespace manywing {
namespace {

/// The multiclass hinge of Chen and Zhu: max over c of ([c != y] + score_c) - score_y.
double loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  const auto truth = static_cast<std::size_t>(std::ranges::max_element(target) - target.begin());
  if (target[truth] == 0) {  // A class that training never saw.
    std::ranges::fill(scores, 0.0F);
    return 0;
  }
  scores[truth] -= 1;
  const auto rival = static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
  const double hinge = scores[rival] - scores[truth];
  std::ranges::fill(scores, 0.0F);
  scores[rival] += 1;
  scores[truth] -= 1;
  return hinge;
}

void link(std::span<float> scores) { softmax(scores); }

float no_bias(double /*mean*/) { return 0; }

}  // namespace

const TaskType kMaxMarginTask{"max_margin", Domain::kClass, Outcome::kClass, {}, loss, link, no_bias};

}  // namespace manywing
