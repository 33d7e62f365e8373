#pragma once

#include <limits>

#include "kernels/cut_points.h"
#include "kernels/rules/rule.h"

// The losses of the tasks that have a head.
namespace manywing::rules {

enum class Loss : std::uint8_t { kSquared, kLogistic, kPoisson, kSoftmax, kHinge, kRanking };

// Each of these returns one row's loss, and turns its `scores` into the loss's gradient with respect to them.

/// Tran et al., Eq. 10.
MANYWING_ANYWHERE double squared_loss(auto ops, std::span<float> scores, std::span<const float> target) {
  return 0.5 * ops.subtract(scores, target, scores);
}

/// Tran et al., Eq. 11, for targets of 0 and 1.
MANYWING_ANYWHERE double logistic_loss(auto ops, std::span<float> scores, std::span<const float> target) {
  const double hits = ops.dot(scores, target);
  const double softplus = ops.sigmoid_with_softplus(scores);
  ops.add_scaled(target, -1, scores);
  return softplus - hits;
}

/// Tran et al., Eq. 12, without the constant log(y!).
MANYWING_ANYWHERE double poisson_loss(auto ops, std::span<float> scores, std::span<const float> target) {
  const double hits = ops.dot(scores, target);
  const double rates = ops.exponentiate(scores);
  ops.add_scaled(target, -1, scores);
  return rates - hits;
}

/// Tran et al., Eq. 13 with all labels as candidates: one softmax, summed over the labels that the row has.
MANYWING_ANYWHERE double softmax_loss(auto ops, std::span<float> scores, std::span<const float> target) {
  const float labels = ops.sum(target);
  const double hits = ops.dot(scores, target);
  const double log_total = ops.softmax(scores, labels);
  ops.add_scaled(target, -1, scores);
  return labels * log_total - hits;
}

/// The multiclass hinge of Chen and Zhu: max over c of ([c != y] + score_c) - score_y.
MANYWING_ANYWHERE double hinge_loss(auto ops, std::span<float> scores, std::span<const float> target) {
  const size_t truth = ops.index_of_largest(target);
  if (target[truth] == 0) {  // A class that training never saw.
    ops.fill(scores, 0);
    return 0;
  }
  ops.set(scores[truth], scores[truth] - 1);
  const size_t rival = ops.index_of_largest(scores);
  const double hinge = scores[rival] - scores[truth];
  ops.fill(scores, 0);
  ops.once([&] {
    scores[rival] += 1;
    scores[truth] -= 1;
  });
  return hinge;
}

/// Each has room for one entry for each label.
struct RankingScratch {
  std::span<float> unranked;
  std::span<std::uint32_t> order;
  std::span<double> log_totals;
};

/// The part of `ranking_loss` that goes through the places one by one. `unranked` has their softmax among themselves.
MANYWING_ANYWHERE double hold_contests(auto ops, std::span<float> scores, std::span<const float> places,
                                       double log_unranked, RankingScratch scratch) {
  size_t ranked = 0;
  for (std::uint32_t label = 0; label < scores.size(); ++label) {
    if (places[label] != 0) scratch.order[ranked++] = label;
  }
  const auto order = scratch.order.first(ranked);
  ops.sort_by(order, places);
  const auto tied = [&](size_t i, size_t j) { return j < ranked && places[order[i]] == places[order[j]]; };
  const auto log_add = [](double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); };

  // From the last place up: the log of the total weight of each ranked label's candidates.
  const std::span<double> log_total = scratch.log_totals;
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
    for (size_t i = first; i < end; ++i) {
      total += running - scores[order[i]];
      scores[order[i]] = static_cast<float>(contests * std::exp(scores[order[i]] - running) - 1);
    }
  }
  const auto share = static_cast<float>(contests * std::exp(log_unranked - running));
  for (size_t label = 0; label < scores.size(); ++label) {
    if (places[label] == 0) scores[label] = share * scratch.unranked[label];
  }
  return total;
}

/// Tran et al., Eq. 13 as a Plackett-Luce model: a ranked label competes with all labels that no earlier place took.
/// Tied labels share those candidates, and unranked labels are always among them.
MANYWING_ANYWHERE double ranking_loss(auto ops, std::span<float> scores, std::span<const float> places,
                                      RankingScratch scratch) {
  constexpr float kNothing = std::numeric_limits<float>::lowest();
  ops.each(scores.size(),
           [&](size_t label) { scratch.unranked[label] = places[label] == 0 ? scores[label] : kNothing; });
  const double log_unranked = ops.softmax(scratch.unranked, 1);
  return ops.from_one([&] { return hold_contests(ops, scores, places, log_unranked, scratch); });
}

/// Adds the weighted loss of a row whose target is present, and turns its scores into the gradient.
struct HeadLoss {
  Loss kind;
  float weight;
  Window scores;
  Rows targets;
  Presence presence;
  ExactSum* sum;
  Window target;
  // These three are empty but for a ranking.
  Window unranked;
  BasicWindow<std::uint32_t> order;
  BasicWindow<double> log_totals;

  void list(auto& uses) {
    uses.writes(scores).reads(targets).reads(presence.marks).adds_to(sum);
    uses.scratch(target).scratch(unranked).scratch(order).scratch(log_totals);
  }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    if (!presence.has(r)) return ops.fill(scores.row(r), 0);
    ops.copy_row(targets, r, target.row(r));
    const float own_weight = weight * presence.weight(r);
    const double loss = loss_of(ops, r);
    ops.once([&] { ops.add(*sum, own_weight * loss); });
    if (own_weight != 1) ops.affine(scores.row(r), own_weight, 0, scores.row(r));
  }

  MANYWING_ANYWHERE double loss_of(auto ops, size_t r) const {
    if (kind == Loss::kSquared) return squared_loss(ops, scores.row(r), target.row(r));
    if (kind == Loss::kLogistic) return logistic_loss(ops, scores.row(r), target.row(r));
    if (kind == Loss::kPoisson) return poisson_loss(ops, scores.row(r), target.row(r));
    if (kind == Loss::kSoftmax) return softmax_loss(ops, scores.row(r), target.row(r));
    if (kind == Loss::kHinge) return hinge_loss(ops, scores.row(r), target.row(r));
    return ranking_loss(ops, scores.row(r), target.row(r), {unranked.row(r), order.row(r), log_totals.row(r)});
  }
};

/// The ordered probit. It leaves the gradient by the mean in its place, and that by the cut points in `slopes`.
struct OrdinalLoss {
  double weight;
  ConstWindow cut_points;
  Window means;
  Rows targets;
  Presence presence;
  Window slopes;
  ExactSum* sum;

  void list(auto& uses) {
    uses.reads_all(cut_points).writes(means).reads(targets).reads(presence.marks).writes(slopes).adds_to(sum);
  }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const CutPoints cuts(cut_points.row(0));
    const float mean = means(r, 0);
    ops.set(means(r, 0), 0);
    ops.fill(slopes.row(r), 0);
    if (!presence.has(r)) return;
    const double own_weight = weight * presence.weight(r);
    ops.once_for_each_nonzero(targets, r, [&](size_t level, float /*one*/) {
      ops.add(*sum, -own_weight * cuts.bounds(level, mean).log_mass());
      means(r, 0) = static_cast<float>(-own_weight * cuts.add_slopes(level, mean, -own_weight, slopes.row(r)));
    });
  }
};

}  // namespace manywing::rules
