#include <array>

#include "kernels/vectors.h"
#include "models/task_type.h"
#include "models/unit_type.h"

namespace manywing {
namespace {

constexpr std::array<std::string_view, 1> kTransform{"standardize"};

/// Tran et al., Eq. 10.
double loss(std::span<float> scores, std::span<const float> target, TaskScratch& /*scratch*/) {
  return 0.5 * subtract(scores, target, scores);
}

void link(std::span<float> /*scores*/) {}

}  // namespace

const TaskType kRegressionTask{"regression", Domain::kReal, Outcome::kValues, kTransform, loss, link, identity_link};

}  // namespace manywing
