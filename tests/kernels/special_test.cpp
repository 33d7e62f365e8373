#include "kernels/special.h"

#include "support/helpers.h"

namespace manywing {
namespace {

/// By the midpoint rule, relative to the density's highest point in the interval.
struct Quadrature {
  explicit Quadrature(NormalInterval bounds) {
    constexpr int kPoints = 100'000;
    const double peak = std::clamp(0.0, bounds.lower, bounds.upper);
    const double reach = 30 / (3 + std::abs(peak));
    const double start = std::max(bounds.lower, peak - reach);
    const double step = (std::min(bounds.upper, peak + reach) - start) / kPoints;
    double mass = 0;
    for (int i = 0; i < kPoints; ++i) {
      const double offset = start + (i + 0.5) * step - peak;
      const double weight = step * std::exp(-offset * (offset / 2 + peak));
      mass += weight;
      mean += weight * offset;
      variance += weight * offset * offset;
    }
    log_mass = std::log(mass) - peak * peak / 2 - 0.918938533204673;
    variance = variance / mass - std::pow(mean / mass, 2);
    mean = peak + mean / mass;
  }

  double log_mass;
  double mean = 0;
  double variance = 0;
};

TEST(NormalInterval, MassMeanAndDrawsAgreeWithQuadratureAlsoFarInTheTails) {
  const std::vector<NormalInterval> cases{
      {-kInfinity, kInfinity}, {-0.5, 1},  {-1, 3},     {0.4, 2},        {0.6, kInfinity},
      {-kInfinity, -2},        {5, 5.1},   {-9, -7},    {29, 31},        {45, kInfinity},
      {-1000.001, -1000},      {0, 0.001}, {-1e6, 0.3}, {-kInfinity, 40}};
  for (const NormalInterval bounds : cases) {
    SCOPED_TRACE(fmt::format("{} to {}", bounds.lower, bounds.upper));
    const Quadrature exact(bounds);
    EXPECT_NEAR(bounds.log_mass(), exact.log_mass, 1e-5);
    EXPECT_NEAR(bounds.mean(), exact.mean, 1e-5);
    constexpr std::uint32_t kDraws = 20'000;
    double offsets = 0;
    double squares = 0;
    for (std::uint32_t row = 0; row < kDraws; ++row) {
      const double x = bounds.draw(Key(1), row, 3);
      ASSERT_TRUE(x >= bounds.lower && x <= bounds.upper);
      offsets += x - exact.mean;
      squares += std::pow(x - exact.mean, 2);
    }
    EXPECT_NEAR(offsets / kDraws, 0, 4 * std::sqrt(exact.variance / kDraws));
    EXPECT_NEAR(squares / kDraws / exact.variance, 1, 0.08);
  }
  EXPECT_EQ((NormalInterval{-7, -7}.draw(Key(1), 0, 0)), -7);
}

TEST(Special, FunctionsHaveTheirTabulatedValues) {
  EXPECT_NEAR(normal_quantile(0.975), 1.959963985, 1e-8);
  EXPECT_NEAR(normal_quantile(1e-9), -5.997807015, 1e-8);
  EXPECT_NEAR(digamma(1), -0.5772156649, 1e-9);
  EXPECT_NEAR(digamma(0.5), -1.9635100260, 1e-9);
}

TEST(Special, GammaDrawsHaveTheirMeansForAnyShape) {
  constexpr std::uint32_t kDraws = 40'000;
  for (const double shape : {0.05, 0.7, 1.0, 4.0, 1e4}) {
    double total = 0;
    double logs = 0;
    for (std::uint32_t row = 0; row < kDraws; ++row) {
      logs += draw_log_gamma(shape, Key(2), row, 1);
      total += std::exp(draw_log_gamma(shape, Key(2), row, 1));
    }
    EXPECT_NEAR(total / kDraws, shape, 4 * std::sqrt(shape / kDraws));
    EXPECT_NEAR(logs / kDraws, digamma(shape), 4 * std::sqrt((1 / shape + 1 / shape / shape) / kDraws));
  }
}

}  // namespace
}  // namespace manywing
