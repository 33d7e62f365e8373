#include <cmath>

#include "imputation/cells.h"
#include "imputation/committee.h"
#include "imputation/gaussian.h"
#include "kernels/cholesky.h"
#include "support/helpers.h"

namespace manywing {
namespace {

/// Its determinant is 4, and its inverse is `kInverse`.
Matrix banded() { return matrix_of({{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}); }
constexpr std::array kInverse{0.75F, 0.5F, 0.25F, 0.5F, 1.0F, 0.5F, 0.25F, 0.5F, 0.75F};

TEST(Cholesky, SolvesInvertsAndGivesTheDeterminant) {
  const Cholesky factor(banded().window());
  EXPECT_NEAR(factor.log_determinant(), std::log(4), 1e-12);
  EXPECT_THAT(values_of(factor.inverse().window()), Pointwise(FloatNear(1e-6F), kInverse));
  std::vector<double> vector{0, 0, 4};
  factor.solve(vector);
  EXPECT_THAT(vector, Pointwise(DoubleNear(1e-12), {1, 2, 3}));
}

// The inverse of the matrix of size - max(r, c) is banded.
TEST(Cholesky, InvertsEverySize) {
  for (size_t size = 1; size < 12; ++size) {
    Matrix matrix(size, size);
    Matrix expected(size, size);
    for (size_t r = 0; r < size; ++r) {
      for (size_t c = 0; c < size; ++c) matrix(r, c) = static_cast<float>(size - std::max(r, c));
      expected(r, r) = r == 0 ? 1 : 2;
      if (r > 0) expected(r, r - 1) = expected(r - 1, r) = -1;
    }
    const Matrix inverse = Cholesky(matrix.window()).inverse();
    EXPECT_THAT(values_of(inverse.window()), Pointwise(FloatNear(1e-6F), values_of(expected.window()))) << size;
  }
}

TEST(Cholesky, StaysFiniteIfARowRepeats) {
  const Matrix inverse = Cholesky(matrix_of({{1, 1, 0}, {1, 1, 0}, {0, 0, 4}}).window()).inverse();
  EXPECT_TRUE(std::ranges::all_of(inverse.flat(), [](float value) { return std::isfinite(value); }));
  EXPECT_FLOAT_EQ(inverse(2, 2), 0.25F);
}

TEST(Gaussian, HasTheConditionalsAndMarginalsOfItsCovariance) {
  const Matrix precision = banded();
  const std::vector<float> mean{10, 20, 30};
  const Gaussian gaussian{mean, precision.window()};
  const Matrix points =
      matrix_of({{kUnknown, 22, kUnknown}, {kUnknown, kUnknown, kUnknown}, {13, kUnknown, kUnknown}, {11, 20, 30}});
  const auto [completed, log_densities] = gaussian.given(points.window(), patterns_of(points.window()));
  EXPECT_THAT(values_of(completed.window()),
              Pointwise(FloatNear(1e-5F), {11, 22, 31, 10, 20, 30, 13, 22, 31, 11, 20, 30}));

  const auto marginal = [](double offset, double variance) {
    return -(offset * offset / variance + std::log(variance) + std::log(4)) / 2;
  };
  EXPECT_THAT(log_densities, Pointwise(DoubleNear(1e-5), {marginal(2, 1), marginal(0, 1), marginal(3, 0.75), -1.0}));
}

TEST(Committee, FollowsACurveThatOneGaussianCannot) {
  Matrix points = random_matrix(2000, 2, 1);
  for (size_t r = 0; r < points.rows(); ++r) points(r, 1) = 1.6F * (std::abs(points(r, 0)) - 0.8F);
  const Arrays committee = fit_committee(points.window(), Key(1));
  EXPECT_TRUE(is_committee(committee, 2));
  EXPECT_FALSE(is_committee(committee, 3));

  Matrix asked = matrix_of({{-1.5F, kUnknown}, {0.2F, kUnknown}, {1.5F, kUnknown}});
  complete_points(committee, asked.window());
  EXPECT_THAT(values_of(asked.window()), Pointwise(FloatNear(0.35F), {-1.5F, 1.12F, 0.2F, -0.96F, 1.5F, 1.12F}));
}

}  // namespace
}  // namespace manywing
