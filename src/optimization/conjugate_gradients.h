#pragma once

#include <functional>

#include "optimization/optimizer.h"

namespace manywing {

class Objective {
 public:
  virtual ~Objective() = default;
  /// The value at `point`, which may be infinite, and the gradient there.
  virtual double evaluate(std::span<const float> point, std::span<float> gradient) = 0;
};

/// Non-linear conjugate gradients: Polak-Ribiere directions, restarted when they do not descend, and a line search for
/// the strong Wolfe conditions.
class ConjugateGradients {
 public:
  static constexpr size_t kVectors = 4;
  /// Runs work that writes to the vectors or the point. Ranks that share those let only one of them do it.
  using Once = std::function<void(const std::function<void()>&)>;

  /// `memory` holds kVectors of the point's size.
  ConjugateGradients(std::span<float> memory, Once once);

  /// One line search from `point`. It never raises the value, and its last evaluation is at the new `point`.
  void iterate(Objective& objective, std::span<float> point, bool first);
  double value() const { return value_; }
  State state();

 private:
  struct Trial {
    double step;
    double value;
    double slope;
  };

  Trial try_step(Objective& objective, std::span<float> point, double step);
  Trial search_line(Objective& objective, std::span<float> point, double slope);
  void restart();
  template <class Work>
  void write(const Work& work) {
    once_(std::cref(work));
  }

  Once once_;
  std::span<float> gradient_;
  std::span<float> direction_;
  std::span<float> origin_;
  std::span<float> new_gradient_;
  double value_ = 0;
  /// The last step times the slope that it started on. The next line search first tries for the same fall.
  double last_fall_ = 0;
};

}  // namespace manywing
