#include "training/calibration.h"

#include <cmath>
#include <mutex>

#include "kernels/cpu/activations.h"
#include "kernels/cpu/vectors.h"
#include "kernels/threads.h"

namespace manywing {
namespace {

/// The log loss of some rows as a function of the scale, which is convex.
class ScaledLoss {
 public:
  ScaledLoss(Matrix logits, bool has_sigmoids, const Input& target, Collective& collective)
      : has_sigmoids_(has_sigmoids),
        collective_(collective),
        spread_(std::move(logits)),
        truth_(spread_),
        chances_(spread_),
        highest_(spread_.rows()) {
    for (size_t r = 0; r < truth_.rows(); ++r) {
      target.copy_cells(r, truth_.row(r));
      // A class that training never saw costs the same at any scale.
      const bool counts = target.has(r) && (has_sigmoids || sum(truth_.row(r)) > 0);
      weights_.push_back(counts ? target.weight(r) : 0);
    }
    find_centre();
    for (size_t r = 0; r < spread_.rows(); ++r) add_scaled(centre, -1, spread_.row(r));
  }

  struct Point {
    double loss;
    double slope;
    double curvature;
  };

  Point at(double scale) {
    constexpr size_t kBlockCells = 50'000;
    Sums sums;
    std::mutex mutex;
    in_parallel_blocks(spread_.rows(), 1 + kBlockCells / centre.size(), [&](size_t first, size_t count) {
      const Sums own = sums_over({first, first + count}, scale);
      const std::scoped_lock lock(mutex);
      for (size_t i = 0; i < sums.size(); ++i) sums.at(i).add(own.at(i));
    });
    collective_.sum(std::span<ExactSum>(sums));
    return {sums[0].value(), sums[1].value(), sums[2].value()};
  }

  std::vector<float> centre;

 private:
  using Sums = std::array<ExactSum, 3>;  ///< of the parts of a Point

  void find_centre() {
    const size_t labels = truth_.columns();
    std::vector<ExactSum> sums(2 * labels);  // of the rows that have each label, and then of those that lack it
    for (size_t r = 0; r < truth_.rows(); ++r) {
      for (size_t c = 0; c < labels && weights_[r] != 0; ++c) {
        if (truth_(r, c) > 0) sums[c].add(weights_[r]);
        if (truth_(r, c) == 0 && has_sigmoids_) sums[labels + c].add(weights_[r]);
      }
    }
    collective_.sum(std::span(sums));
    for (size_t c = 0; c < labels; ++c)
      centre.push_back(static_cast<float>(std::log((sums[c].value() + 0.5) / (sums[labels + c].value() + 0.5))));
  }

  Sums sums_over(Range rows, double scale) {
    const FlushSubnormals on_every_thread_alike;
    find_odds(rows, static_cast<float>(scale));
    Sums sums;
    for (size_t r = rows.first; r < rows.end; ++r) {
      if (weights_[r] == 0) continue;
      const Point own = has_sigmoids_ ? of_sigmoids(r, scale) : of_softmax(r, scale);
      sums[0].add(weights_[r] * own.loss);
      sums[1].add(weights_[r] * own.slope);
      sums[2].add(weights_[r] * own.curvature);
    }
    return sums;
  }

  /// Leaves exp(-|logit|) for sigmoids, and for a softmax exp(logit - the row's highest).
  void find_odds(Range rows, float scale) {
    for (size_t r = rows.first; r < rows.end; ++r) {
      const std::span logits = chances_.row(r);
      for (size_t c = 0; c < logits.size(); ++c) logits[c] = centre[c] + scale * spread_(r, c);
      highest_[r] = std::ranges::max(logits);
      for (float& logit : logits) logit = has_sigmoids_ ? -std::abs(logit) : logit - highest_[r];
    }
    exponentiate(chances_.window().slice_rows(rows.first, rows.count()).flat());
  }

  Point of_softmax(size_t r, double scale) const {
    std::array<double, 3> moments{};  // of the spread under the odds
    for (size_t c = 0; c < centre.size(); ++c) {
      moments[0] += chances_(r, c);
      moments[1] += chances_(r, c) * spread_(r, c);
      moments[2] += chances_(r, c) * spread_(r, c) * spread_(r, c);
    }
    const size_t label = index_of_largest(truth_.row(r));
    const double mean = moments[1] / moments[0];
    return {highest_[r] + std::log(moments[0]) - centre[label] - scale * spread_(r, label), mean - spread_(r, label),
            moments[2] / moments[0] - mean * mean};
  }

  Point of_sigmoids(size_t r, double scale) const {
    Point total{};
    for (size_t c = 0; c < centre.size(); ++c) {
      if (std::isnan(truth_(r, c))) continue;
      const double logit = centre[c] + scale * spread_(r, c);
      const double chance = (logit > 0 ? 1.0 : chances_(r, c)) / (1.0 + chances_(r, c));
      total.loss += std::max(logit, 0.0) + std::log1p(chances_(r, c)) - logit * truth_(r, c);
      total.slope += (chance - truth_(r, c)) * spread_(r, c);
      total.curvature += chance * (1 - chance) * spread_(r, c) * spread_(r, c);
    }
    return total;
  }

  bool has_sigmoids_;
  Collective& collective_;
  Matrix spread_;  ///< the logits less the centre
  Matrix truth_;   ///< with NaN where a cell is missing
  Matrix chances_;
  std::vector<float> highest_;
  std::vector<float> weights_;
};

}  // namespace

void Calibration::apply(Parameters& parameters, const LayerId& head) const {
  const auto factor = static_cast<float>(scale);
  manywing::scale(parameters.at(head, Role::kWeight).flat(), factor);
  manywing::scale(parameters.at(head, Role::kBias).flat(), factor);
  add_scaled(centre, 1 - factor, parameters.at(head, Role::kBias).flat());
}

Calibration calibrate(const Layer& head, bool has_sigmoids, ConstWindow embedding, const Input& target,
                      Collective& collective) {
  // Rows that are all right would drive the scale up for ever. This pulls it to 1, about as hard as a row or two.
  constexpr double kPull = 1;
  constexpr size_t kMostTries = 20;
  constexpr double kPrecision = 0.01;
  Matrix logits(embedding.rows, head.units());
  head.find_input(embedding, logits.window());
  ScaledLoss loss(std::move(logits), has_sigmoids, target, collective);

  // Newton's method, within a bracket. The lower end keeps the order of the rows' scores.
  double low = 0.01;
  double high = 20;
  Calibration found{loss.centre};
  for (size_t tries = 1;; ++tries) {
    const ScaledLoss::Point point = loss.at(found.scale);
    found.loss = point.loss;
    const double slope = point.slope + kPull * (found.scale - 1);
    (slope > 0 ? high : low) = found.scale;
    double next = found.scale - slope / (point.curvature + kPull);
    if (!(next >= low && next <= high)) next = std::sqrt(low * high);
    if (tries == kMostTries || !std::isfinite(point.loss) || std::abs(next / found.scale - 1) < kPrecision)
      return found;
    found.scale = next;
  }
}

}  // namespace manywing
