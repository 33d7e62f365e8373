#include "optimization/conjugate_gradients.h"

#include <cmath>
#include <optional>

#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

constexpr double kEnoughFall = 1e-4;
constexpr double kFlatEnough = 0.2;
constexpr int kMostTrials = 16;

}  // namespace

ConjugateGradients::ConjugateGradients(std::span<float> memory, Once once)
    : once_(std::move(once)),
      gradient_(memory.first(memory.size() / kVectors)),
      direction_(memory.subspan(gradient_.size(), gradient_.size())),
      origin_(memory.subspan(2 * gradient_.size(), gradient_.size())),
      new_gradient_(memory.last(gradient_.size())) {}

State ConjugateGradients::state() {
  return {{{"gradient", as_row(gradient_)}, {"direction", as_row(direction_)}},
          {},
          {{"value", &value_}, {"last_fall", &last_fall_}}};
}

void ConjugateGradients::restart() { affine(gradient_, -1, 0, direction_); }

ConjugateGradients::Trial ConjugateGradients::try_step(Objective& objective, std::span<float> point, double step) {
  write([&] {
    std::ranges::copy(origin_, point.begin());
    add_scaled(direction_, static_cast<float>(step), point);
  });
  const double value = objective.evaluate(point, new_gradient_);
  return {step, value, precise_dot(new_gradient_, direction_)};
}

ConjugateGradients::Trial ConjugateGradients::search_line(Objective& objective, std::span<float> point, double slope) {
  // Where the cubic through two trials is lowest, as a share of the way from `a` to `b`; NaN if it has no such place.
  const auto cubic_minimum = [](const Trial& a, const Trial& b) {
    const double width = b.step - a.step;
    const double bend = (a.slope + b.slope) * width - 3 * (b.value - a.value);
    const double root = std::sqrt(bend * bend - a.slope * b.slope * width * width);
    return 1 - (b.slope * width + root - bend) / ((b.slope - a.slope) * width + 2 * root);
  };
  Trial best{0, value_, slope};
  std::optional<Trial> bound;  // A minimum lies between `best` and this.
  double step = last_fall_ < 0 ? last_fall_ / slope : 1 / (1 + std::sqrt(-slope));
  for (int count = 0; count < kMostTrials; ++count) {
    const Trial trial = try_step(objective, point, step);
    const Trial previous = best;
    if (!(trial.value <= value_ + kEnoughFall * step * slope && trial.value < best.value)) {
      bound = trial;
    } else {
      if (std::abs(trial.slope) <= -kFlatEnough * slope) return trial;
      if (trial.slope * (trial.step - best.step) > 0) bound = best;
      best = trial;
    }
    if (bound) {
      const double share = cubic_minimum(best, *bound);
      step = best.step + (std::isfinite(share) ? std::clamp(share, 0.05, 0.95) : 0.25) * (bound->step - best.step);
    } else {
      const double share = cubic_minimum(previous, best);
      step = previous.step + (share > 1 ? std::clamp(share, 1.1, 8.0) : 4) * (best.step - previous.step);
    }
  }
  return try_step(objective, point, best.step);
}

void ConjugateGradients::iterate(Objective& objective, std::span<float> point, bool first) {
  if (first) {
    value_ = objective.evaluate(point, gradient_);
    last_fall_ = 0;
    write([&] { restart(); });
  }
  write([&] { std::ranges::copy(point, origin_.begin()); });
  const double slope = precise_dot(gradient_, direction_);
  const Trial found = slope < 0 ? search_line(objective, point, slope) : try_step(objective, point, 0);

  const double before = precise_dot(gradient_, gradient_);
  const double beta = (precise_dot(new_gradient_, new_gradient_) - precise_dot(new_gradient_, gradient_)) / before;
  value_ = found.value;
  last_fall_ = found.step * slope;
  // No rank reads the vectors after this, so the first one may give up their memory.
  write([&] {
    std::ranges::copy(new_gradient_, gradient_.begin());
    scale(direction_, beta > 0 ? static_cast<float>(beta) : 0);
    add_scaled(gradient_, -1, direction_);
    if (!(precise_dot(gradient_, direction_) < 0)) restart();
  });
}

}  // namespace manywing
