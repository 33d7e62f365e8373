#include "models/tasks/decision.h"

#include <cmath>
#include <numeric>

namespace manywing {
namespace {

struct Candidate {
  float log_probability;
  float log_highest;  ///< of its row
  std::uint32_t label;
  bool is_true;
  float margin = 0;
};

/// Each row's most probable labels. No useful threshold reaches further down, and leaving out the rest bounds the cost.
std::vector<Candidate> list_candidates(ConstWindow probabilities, const Rows& labels, std::vector<double>& positives) {
  size_t most_labels = 0;
  for (size_t r = 0; r < labels.rows(); ++r) {
    size_t count = 0;
    labels.for_each_nonzero(r, [&](size_t label, float /*value*/) {
      ++positives[label];
      ++count;
    });
    most_labels = std::max(most_labels, count);
  }
  const size_t depth = std::min(probabilities.columns, std::max<size_t>(64, most_labels));
  std::vector<Candidate> candidates;
  std::vector<std::uint32_t> order(probabilities.columns);
  std::vector<float> truth(probabilities.columns);
  for (size_t r = 0; r < probabilities.rows; ++r) {
    const auto row = probabilities.row(r);
    labels.copy_row(r, truth);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::nth_element(order, order.begin() + static_cast<long>(depth - 1), std::greater(),
                             [&](size_t i) { return row[i]; });
    const float log_highest = std::log(std::ranges::max(row));
    for (const std::uint32_t label : std::span(order).first(depth)) {
      if (row[label] > 0) candidates.push_back({std::log(row[label]), log_highest, label, truth[label] != 0});
    }
  }
  return candidates;
}

}  // namespace

float Threshold::of(std::span<const float> probabilities) const {
  return factor * std::pow(std::ranges::max(probabilities), exponent);
}

Threshold fit_threshold(ConstWindow probabilities, const Rows& labels, double cell_weight, const Threshold& start) {
  std::vector<double> positives(probabilities.columns);
  std::vector<Candidate> candidates = list_candidates(probabilities, labels, positives);
  Threshold best = start;
  for (Candidate& one : candidates) one.log_probability -= std::log(best.factor_of(one.label));
  double best_score = cell_weight > 0 ? std::numeric_limits<double>::lowest() : 0;
  for (const float exponent : {1.0F, 0.75F, 0.5F, 0.25F, 0.0F}) {
    if (exponent > start.exponent) continue;
    for (Candidate& one : candidates) one.margin = one.log_probability - exponent * one.log_highest;
    std::ranges::sort(candidates, std::greater(), &Candidate::margin);
    // Lower the threshold past one candidate at a time, keeping the sum of the labels' F1 up to date.
    std::vector<double> hits(positives.size());
    std::vector<double> chosen(positives.size());
    const auto f1 = [&](size_t label) { return 2 * hits[label] / std::max(1.0, chosen[label] + positives[label]); };
    double score = 0;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Candidate& one = candidates[i];
      score -= f1(one.label);
      ++chosen[one.label];
      hits[one.label] += one.is_true ? 1 : 0;
      score += f1(one.label);
      score += (one.is_true ? cell_weight : -cell_weight) / static_cast<double>(probabilities.rows);
      // The cut goes midway in a gap that rounding cannot close.
      const float next = i + 1 < candidates.size() ? candidates[i + 1].margin : one.margin - 1;
      if (one.margin - next < 1e-5F || score <= best_score + 1e-9) continue;
      best_score = score;
      best.factor = std::exp((one.margin + next) / 2);
      best.exponent = exponent;
    }
  }
  return best;
}

void decide(Outcome outcome, std::span<const float> scores, const Threshold& threshold, std::span<float> prediction) {
  switch (outcome) {
    case Outcome::kNone:
    case Outcome::kValues:
    case Outcome::kCounts:
      std::ranges::copy(scores, prediction.begin());
      break;
    case Outcome::kFlags:
      std::ranges::transform(scores, prediction.begin(), [](float score) { return score >= 0.5F ? 1.0F : 0.0F; });
      break;
    case Outcome::kLabelSet: {
      const float least = threshold.of(scores);
      for (size_t label = 0; label < scores.size(); ++label)
        prediction[label] = scores[label] >= least * threshold.factor_of(label) && scores[label] > 0 ? 1 : 0;
      break;
    }
    case Outcome::kClass:
      std::ranges::fill(prediction, 0.0F);
      prediction[index_of_largest(scores)] = 1;
      break;
    case Outcome::kRanking: {
      std::vector<std::uint32_t> order(scores.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, std::greater(), [&](size_t label) { return scores[label]; });
      for (size_t place = 0; place < order.size(); ++place) prediction[order[place]] = static_cast<float>(place + 1);
    }
  }
}

}  // namespace manywing
