#include <cmath>
#include <numeric>

#include "kernels/batch.h"
#include "kernels/cpu/activations.h"
#include "kernels/cpu/sampling.h"
#include "kernels/cpu/sort.h"
#include "kernels/cpu/updates.h"
#include "kernels/cpu/vectors.h"
#include "kernels/processor.h"
#include "support/helpers.h"

namespace manywing {
namespace {

/// Widths that end in a whole vector, a narrow one and single values, on every target.
void for_each_width(const std::function<void(size_t)>& test) {
  on_every_target([&] {
    for (const size_t width : {1, 3, 8, 11, 23, 40, 64, 77, 200, 301}) test(width);
  });
}

TEST(Activations, SigmoidMatchesTheScalarOneAlsoFarOut) {
  for_each_width([](size_t width) {
    for (const float deviation : {2.0F, 500.0F}) {
      const Matrix input = random_matrix(2, width, 1, deviation);
      const Matrix bias = random_matrix(1, width, 2);
      Matrix output = input;
      add_bias_sigmoid(output.window(), bias.flat());
      for (size_t c = 0; c < width; ++c)
        ASSERT_NEAR(output(1, c), 1 / (1 + std::exp(-1.0 * input(1, c) - bias(0, c))), 3e-7);
    }
  });
}

TEST(Activations, SoftmaxKeepsItsTotalAndReturnsTheLogSum) {
  for_each_width([](size_t width) {
    const Matrix input = random_matrix(1, width, 1, 3);
    double total = 0;
    for (const double value : input.flat()) total += std::exp(value);
    Matrix output = input;
    affine(output.flat(), 1, 200, output.flat());
    EXPECT_NEAR(softmax(output.flat(), 7), 200 + std::log(total), 1e-4);
    for (size_t c = 0; c < width; ++c) ASSERT_NEAR(output(0, c), 7 * std::exp(input(0, c)) / total, 2e-4);
  });
}

TEST(Sampling, VectorPhiloxGivesTheNumbersOfScalarPhilox) {
  for_each_width([](size_t width) {
    const std::vector<std::uint32_t> rows{5, 4'000'000'000};
    const Key key = Key(3).with("test");
    Matrix at(2, width);
    for (size_t i = 0; i < at.size(); ++i) at.flat()[i] = key.uniform(rows[i / width], i % width);
    Matrix above = at;
    affine(at.flat(), 1, 0x1p-24F, above.flat());
    sample_bernoulli(at.window(), {key, rows}, at.window());
    sample_bernoulli(above.window(), {key, rows}, above.window());
    ASSERT_THAT(values_of(at.window()), ::testing::Each(0));
    ASSERT_THAT(values_of(above.window()), ::testing::Each(1));
  });
}

TEST(Sampling, TwinRowsGetDifferentNoiseAndTheSameWhenTheyAreApart) {
  const std::vector<std::uint32_t> rows{3, 8};
  Matrix twins(2, 100);
  fill(twins.window(), 0.5F);
  Matrix together(2, 100);
  Matrix apart(2, 100);
  sample_bernoulli(twins.window(), {Key(1), rows}, together.window());
  for (size_t r = 0; r < 2; ++r)
    sample_bernoulli(twins.top(1), {Key(1), {&rows[r], 1}}, apart.window().slice_rows(r, 1));
  EXPECT_TRUE(together == apart);
  EXPECT_FALSE(std::ranges::equal(together.row(0), together.row(1)));
}

TEST(Sampling, DropoutTakesTheSameValuesFromDenseAndSparseRowsAndKeepsTheMean) {
  const Matrix values = random_counts(50, 200, 1, 1);
  const auto rows = first_numbers(50);
  RowStore dense(values);
  RowStore sparse = sparse_copy(values);
  batch::drop_out(dense, 0.3F, {Key(1), rows});
  batch::drop_out(sparse, 0.3F, {Key(1), rows});
  Matrix result(50, 200);
  sparse.window().copy_to(result.window());
  EXPECT_EQ(result, Matrix(dense.window().dense()));
  EXPECT_NE(result, values);
  EXPECT_NEAR(sum(result.flat()) / sum(values.flat()), 1, 0.03);
}

TEST(Updates, MomentumAndAdamWFollowTheirFormulas) {
  for_each_width([](size_t width) {
    const UpdateRates rates{0.1F, 0.25F, 0.5F};
    Matrix plain = random_matrix(1, width, 1);
    Matrix adam = plain;
    Matrix state(3, width);
    double value = plain.flat().back(), adam_value = value, velocity = 0, mean = 0, square = 0;
    for (int step = 1; step <= 3; ++step) {
      const Matrix gradient = random_matrix(1, width, 10 + step);
      momentum_update(plain.flat(), gradient.flat(), state.row(0), rates, 0.9F);
      adamw_update(adam.flat(), gradient.flat(), state.row(1), state.row(2), rates, step);
      const double slope = gradient.flat().back() / 4;
      velocity = 0.9 * velocity - 0.1 * (slope + 0.5 * value);
      value += velocity;
      mean = 0.9 * mean + 0.1 * slope;
      square = 0.999 * square + 0.001 * slope * slope;
      adam_value = 0.95 * adam_value -
                   0.1 * mean / (1 - std::pow(0.9, step)) / (std::sqrt(square / (1 - std::pow(0.999, step))) + 1e-8);
    }
    EXPECT_NEAR(plain.flat().back(), value, 1e-6);
    EXPECT_NEAR(adam.flat().back(), adam_value, 1e-6);
  });
}

TEST(Vectors, RowsAndValuesAreScaledByTheirOwnFactors) {
  for_each_width([](size_t width) {
    const Matrix x = random_counts(3, width, 1, 9);
    const Matrix factors = random_counts(1, width, 2, 5);
    Matrix sums = x;
    add_scaled_rows(x.window(), std::vector{2.0F, 0.0F, -3.0F}, sums.window());
    Matrix squares = x;
    scale_by_squares(squares.row(1), factors.flat());
    for (size_t c = 0; c < width; ++c) {
      ASSERT_THAT((std::array{sums(0, c), sums(1, c), sums(2, c)}), ElementsAre(3 * x(0, c), x(1, c), -2 * x(2, c)));
      ASSERT_EQ(squares(1, c), x(1, c) * factors(0, c) * factors(0, c));
    }
  });
}

TEST(Vectors, AllWithinSeesANaNAnywhere) {
  for_each_width([](size_t width) {
    for (size_t place = 0; place < width; ++place) {
      std::vector<float> values(width, -2);
      ASSERT_TRUE(all_within(values, 2));
      values[place] = place % 2 == 0 ? std::nanf("") : 3;
      ASSERT_FALSE(all_within(values, 2));
    }
  });
}

TEST(Vectors, NormalizeCopesWithZerosAndExtremes) {
  for (const float unit : {0.0F, 1e-30F, 1e30F}) {
    std::vector<float> values{3 * unit, 4 * unit};
    normalize(values);
    EXPECT_THAT(values, ElementsAre(FloatNear(unit > 0 ? 0.6 : 0, 1e-6), FloatNear(unit > 0 ? 0.8 : 0, 1e-6)));
  }
}

TEST(TopK, MatchesAStableSort) {
  for_each_width([](size_t width) {
    const Matrix scores = random_counts(1, 5 * width, width, 20, 0.9F);
    std::vector<Match> expected;
    for (std::uint32_t i = 0; i < scores.size(); ++i) expected.push_back({scores(0, i), i});
    std::ranges::stable_sort(expected, std::greater(), &Match::score);
    expected.resize(std::min<size_t>(expected.size(), 10));
    std::vector<Match> found;
    top_k(scores.flat(), 10, found);
    EXPECT_EQ(found, expected);
  });
}

TEST(Processor, OnlyAFallbackKernelOnAFastProcessorIsWarnedOf) {
  EXPECT_THAT(slow_kernel_warning("Prescott", true).value_or(""), HasSubstr("OPENBLAS_CORETYPE"));
  EXPECT_FALSE(slow_kernel_warning("Prescott", false));
  EXPECT_FALSE(slow_kernel_warning("Zen", true));
}

}  // namespace
}  // namespace manywing
