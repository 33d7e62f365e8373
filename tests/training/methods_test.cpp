#include <cmath>

#include "optimization/conjugate_gradients.h"
#include "optimization/optimizer.h"
#include "support/helpers.h"
#include "training/record.h"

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
  ConjugateGradients method(point.size());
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
  Matrix bias(1, 1);
  SingleProcess alone;
  AllreducedGradient gradient({{"bias", &bias, 0.5F, 0}}, alone, false);
  gradient.add_rows(bias, matrix_of({{1}, {2}, {9}}).window());
  gradient.finish();
  Optimizer::sgd(gradient, 0).update({{{}, {}, 3}, {Key(0), {}}, 0});
  EXPECT_FLOAT_EQ(bias(0, 0), -2);
}

Record full_record() {
  Record record{{50, 3}, 4, 5, 0.25, 0.125, 0.0625, {ExactSum(), ExactSum()}, {{"value", -1.5}}, 2, 1, 0.75};
  record.losses[1].add(3.5);
  return record;
}

TEST(Record, ReadsBackWhatWasWritten) {
  const Record record = parse_record(serialize_record(full_record()));
  EXPECT_THAT(record.finished_stages, ElementsAre(50, 3));
  EXPECT_EQ(std::tuple(record.epoch, record.step, record.epoch_seconds), std::tuple(4, 5, 0.25));
  EXPECT_EQ(std::tuple(record.best_epoch, record.best_stage, record.best_score), std::tuple(2, 1, 0.75));
  EXPECT_EQ(std::tuple(record.communication_seconds, record.waiting_seconds), std::tuple(0.125, 0.0625));
  EXPECT_EQ(record.losses.at(1).value(), 3.5);
  EXPECT_EQ(record.numbers.at("value"), -1.5);
}

TEST(Record, ATruncationAFalseLengthAndANewerVersionAreRefused) {
  const Bytes bytes = serialize_record(full_record());
  for (size_t size = 0; size < bytes.size(); ++size) ASSERT_THROW(parse_record(bytes.substr(0, size)), InputError);
  EXPECT_THROW(parse_record(Bytes(bytes).replace(5, 8, 8, '\x7f')), InputError);
  EXPECT_THAT(refusal_of([&] { parse_record(Bytes(bytes).replace(1, 1, 1, '\x09')); }), HasSubstr("version 9"));
}

}  // namespace
}  // namespace manywing
