#include <array>
#include <numeric>

#include "kernels/cpu/vectors.h"
#include "models/harmonium/topics.h"

namespace manywing {
namespace {

class Solver {
 public:
  Solver(ConstWindow features, std::span<const std::uint32_t> labels, size_t classes, double cost)
      : features_(features),
        labels_(labels),
        cost_(cost),
        duals_(features.rows * classes),
        weights_(features.columns * rounded_up(classes, kGroup)),
        slopes_(classes),
        limits_(classes),
        sorted_(classes) {}

  /// Solves for one row's dual variables with all others fixed.
  void improve(size_t row) {
    const auto x = features_.row(row);
    const size_t classes = slopes_.size();
    double* duals = &duals_[row * classes];
    if (measure(row).gap <= 1e-12 * cost_) return;

    // The new duals are min(upper bound, (level - slope) / |x|^2 + old dual), at the level where they add up to 0.
    const double length = std::max(precise_dot(x, x), 1e-9 / cost_);
    const auto upper = [&](size_t c) { return c == labels_[row] ? cost_ : 0; };
    for (size_t c = 0; c < classes; ++c) sorted_[c] = limits_[c] = slopes_[c] + length * (upper(c) - duals[c]);
    std::ranges::sort(sorted_, std::greater());
    double total = sorted_[0] - length * cost_;
    size_t free = 1;
    for (; free < classes && total < static_cast<double>(free) * sorted_[free]; ++free) total += sorted_[free];
    const double level = total / static_cast<double>(free);
    for (size_t c = 0; c < classes; ++c) {
      const double dual = upper(c) + std::min(0.0, (level - limits_[c]) / length);
      const double change = dual - std::exchange(duals[c], dual);
      for (size_t k = 0; change != 0 && k < x.size(); ++k) weights_[place_of(k, c)] += change * x[k];
    }
  }

  /// Whether more than one of the row's duals is below its bound, so that any change of the weights moves them.
  bool is_on_margin(size_t row) const {
    size_t free = 0;
    for (size_t c = 0; c < slopes_.size(); ++c)
      free += duals_[row * slopes_.size() + c] < (c == labels_[row] ? cost_ : 0) ? 1 : 0;
    return free > 1;
  }

  struct RowCosts {
    double hinge;  ///< times the cost
    double gap;    ///< this row's part of the duality gap
  };

  RowCosts measure(size_t row) {
    const auto x = features_.row(row);
    const size_t classes = slopes_.size();
    for (size_t first = 0; first < classes; first += kGroup) {
      std::array<double, kGroup> sums{};
      const double* weights = &weights_[place_of(0, first)];
      for (size_t k = 0; k < x.size(); ++k) {
        for (size_t c = 0; c < kGroup; ++c) sums[c] += weights[k * kGroup + c] * x[k];
      }
      for (size_t c = first; c < std::min(classes, first + kGroup); ++c)
        slopes_[c] = sums[c - first] + (c == labels_[row] ? 0 : 1);
    }
    const double hinge = cost_ * (std::ranges::max(slopes_) - slopes_[labels_[row]]);
    return {hinge, std::inner_product(slopes_.begin(), slopes_.end(), &duals_[row * classes], hinge)};
  }

  double penalty() const { return std::inner_product(weights_.begin(), weights_.end(), weights_.begin(), 0.0) / 2; }
  void copy_weights(Matrix& target) const {
    for (size_t k = 0; k < target.rows(); ++k) {
      for (size_t c = 0; c < target.columns(); ++c) target(k, c) = static_cast<float>(weights_[place_of(k, c)]);
    }
  }

 private:
  /// The weights of so many classes lie together, and their scores are summed in registers.
  static constexpr size_t kGroup = 6;
  size_t place_of(size_t feature, size_t c) const {
    return (c / kGroup * features_.columns + feature) * kGroup + c % kGroup;
  }

  ConstWindow features_;
  std::span<const std::uint32_t> labels_;
  double cost_;
  std::vector<double> duals_;
  std::vector<double> weights_;
  std::vector<double> slopes_;
  std::vector<double> limits_;
  std::vector<double> sorted_;
};

}  // namespace

Matrix solve_svm(ConstWindow features, std::span<const std::uint32_t> labels, size_t classes, double cost) {
  constexpr double kGap = 0.002;
  // Bounds the time on badly scaled topics, in passes over all rows. The best weights so far are then returned.
  constexpr size_t kMostRounds = 300;
  Solver solver(features, labels, classes, cost);
  Matrix best(features.columns, classes);
  double lowest = cost * static_cast<double>(features.rows);
  std::vector<std::uint32_t> active;
  std::vector<std::uint32_t> shuffled;
  for (size_t round = 0, pass = 0; round < kMostRounds; ++round) {
    double objective = solver.penalty();
    double gap = 0;
    active.clear();
    for (std::uint32_t row = 0; row < features.rows; ++row) {
      const auto costs = solver.measure(row);
      objective += costs.hinge;
      gap += costs.gap;
      if (costs.gap > 1e-12 * cost || solver.is_on_margin(row)) active.push_back(row);
    }
    if (objective < lowest) solver.copy_weights(best);
    lowest = std::min(lowest, objective);
    if (!(gap > kGap * objective) || active.empty()) break;
    // Most rows settle far from the margin, so a round spends about two passes' work on the others.
    for (size_t visits = 0; visits < 2 * features.rows; visits += active.size()) {
      // The whole order first, so that the processor can work out several places at once.
      const Permutation order(Key(++pass), active.size());
      shuffled.resize(active.size());
      for (size_t i = 0; i < active.size(); ++i) shuffled[i] = active[order(i)];
      for (const std::uint32_t row : shuffled) solver.improve(row);
    }
  }
  return best;
}

}  // namespace manywing
