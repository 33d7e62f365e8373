#include "kernels/activations.h"
#include "kernels/vectors.h"
#include "models/task_type.h"
#include "models/unit_type.h"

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

const TaskType kMulticlassTask{"multiclass", Domain::kClass, Outcome::kClass, {}, loss, link, log_link};
const TaskType kMultilabelTask{"multilabel", Domain::kLabels, Outcome::kLabelSet, {}, loss, link, log_link};

}  // namespace manywing
