#include <cmath>

#include "optimization/conjugate_gradients.h"
#include "optimization/learner.h"
#include "support/helpers.h"

namespace manywing {
namespace {

class Function final : public Objective {
 public:
  explicit Function(std::function<double(std::span<const float>, std::span<float>)> body) : body_(std::move(body)) {}
  double evaluate(std::span<const float> point, std::span<float> gradient) override { return body_(point, gradient); }

 private:
  std::function<double(std::span<const float>, std::span<float>)> body_;
};

std::vector<float> minimise(Function function, std::vector<float> point, int iterations) {
  Floats memory(ConjugateGradients::kVectors * point.size());
  ConjugateGradients method(memory, [](const std::function<void()>& work) { work(); });
  double last = HUGE_VAL;
  for (int i = 0; i < iterations; ++i) {
    method.iterate(function, point, i == 0);
    EXPECT_LE(method.value(), last);
    last = method.value();
  }
  return point;
}

TEST(ConjugateGradients, FindsTheFloorOfRosenbrocksValley) {
  const Function valley([](auto p, auto gradient) {
    const double off = p[1] - 1.0 * p[0] * p[0];
    gradient[0] = -400 * p[0] * off - 2 * (1 - p[0]);
    gradient[1] = 200 * off;
    return 100 * off * off + std::pow(1 - p[0], 2);
  });
  // Steepest descent needs thousands of line searches here.
  EXPECT_THAT(minimise(valley, {-1.2F, 1}, 60), ::testing::Each(FloatNear(1, 1e-3)));
}

TEST(ConjugateGradients, BacksOutOfAnInfiniteValueAndRestsAtAMinimum) {
  const Function pit([](auto p, auto gradient) {
    gradient[0] = 200 * p[0];
    return std::abs(p[0]) > 0.2 ? HUGE_VAL : 100.0 * p[0] * p[0];
  });
  EXPECT_THAT(minimise(pit, {0.1F}, 20), ElementsAre(FloatNear(0, 1e-6)));
  EXPECT_THAT(minimise(pit, {0}, 3), ElementsAre(0));
}

TEST(Optimizer, AShortBatchIsAveragedOverItsOwnRows) {
  Parameter bias("bias", Matrix(1, 1));
  SingleProcess alone;
  Learner learner({{&bias, 0.5F, 0}}, Optimizer::sgd(0), {.most_rows = 100}, alone);
  learner.step({.number = 0, .own_rows = 3, .all_rows = 3}, [&](size_t /*thread*/, GradientSum& gradient) {
    gradient.add_rows(bias, matrix_of({{1}, {2}, {9}}).window());
  });
  EXPECT_FLOAT_EQ(bias.flat()[0], -2);
}

}  // namespace
}  // namespace manywing
