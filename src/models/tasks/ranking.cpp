#include "kernels/activations.h"
#include "models/tasks/head.h"

namespace manywing {
namespace {

constexpr float kNothing = std::numeric_limits<float>::lowest();

double log_add(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

/// Tran et al., Eq. 13 as a Plackett-Luce model: a ranked label competes with all labels that no earlier place took.
/// Tied labels share those candidates, and unranked labels are always among them.
double ranking_loss(std::span<float> scores, std::span<const float> places, TaskScratch& scratch) {
  const auto unranked = std::span(scratch.values).first(scores.size());
  size_t ranked = 0;
  for (std::uint32_t label = 0; label < scores.size(); ++label) {
    unranked[label] = places[label] == 0 ? scores[label] : kNothing;
    if (places[label] != 0) scratch.order[ranked++] = label;
  }
  const auto order = std::span(scratch.order).first(ranked);
  std::ranges::sort(order, {}, [&](std::uint32_t label) { return std::pair(places[label], label); });
  const auto tied = [&](size_t i, size_t j) { return j < ranked && places[order[i]] == places[order[j]]; };

  // From the last place up: the log of the total weight of each ranked label's candidates.
  const double log_unranked = softmax(unranked);
  auto& log_total = scratch.totals;
  double running = log_unranked;
  for (size_t i = ranked; i-- > 0;) log_total[i] = running = log_add(running, scores[order[i]]);
  for (size_t i = 1; i < ranked; ++i) {
    if (tied(i - 1, i)) log_total[i] = log_total[i - 1];
  }

  // From the first place down. `contests` sums, over the contests so far, the newest total divided by theirs.
  double total = 0;
  double contests = 0;
  for (size_t first = 0, end = 0; first < ranked; first = end) {
    while (tied(first, end)) ++end;
    contests = contests * std::exp(log_total[first] - running) + static_cast<double>(end - first);
    running = log_total[first];
    for (const std::uint32_t label : order.subspan(first, end - first)) {
      total += running - scores[label];
      scores[label] = static_cast<float>(contests * std::exp(scores[label] - running) - 1);
    }
  }
  const auto share = static_cast<float>(contests * std::exp(log_unranked - running));
  for (size_t label = 0; label < scores.size(); ++label) {
    if (places[label] == 0) scores[label] = share * unranked[label];
  }
  return total;
}

void ranking_link(std::span<float> scores) { softmax(scores); }

}  // namespace

std::unique_ptr<Task> make_ranking(const TaskSetup& setup) {
  return make_head(setup, {ranking_loss, ranking_link, no_bias});
}

}  // namespace manywing
