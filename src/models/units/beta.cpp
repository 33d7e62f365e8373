#include "kernels/special.h"
#include "models/units/unit_type.h"

// A share v has the two values log v and log(1 - v). Their inputs are its shapes, less 1. Any further values are marks,
// which are no units.
namespace manywing {
namespace {

constexpr double kLeastShape = 0.05;

/// Calls `visit(unit, its first value, its second, their shapes)`.
template <class Visit>
void for_each_unit(VisibleRow row, std::span<const float> bias, const Visit& visit) {
  const size_t units = row.groups.front();
  const auto shape = [&](size_t c) { return std::max(kLeastShape, 1.0 + row.values[c] + bias[c]); };
  for (size_t unit = 0; unit < units; ++unit)
    visit(unit, row.values[unit], row.values[units + unit], shape(unit), shape(units + unit));
  std::ranges::fill(row.values.subspan(2 * units), 0.0F);
}

void beta_mean(VisibleRow row, std::span<const float> bias) {
  for_each_unit(row, bias, [](size_t /*unit*/, float& first, float& second, double alpha, double beta) {
    const double of_both = digamma(alpha + beta);
    first = static_cast<float>(digamma(alpha) - of_both);
    second = static_cast<float>(digamma(beta) - of_both);
  });
}

void beta_sample(VisibleRow row, std::span<const float> bias, Key key, std::uint32_t row_number) {
  for_each_unit(row, bias, [&](size_t unit, float& first, float& second, double alpha, double beta) {
    const double log_odds =
        draw_log_gamma(alpha, key.with(0), row_number, unit) - draw_log_gamma(beta, key.with(1), row_number, unit);
    const double of_larger = -std::log1p(std::exp(-std::abs(log_odds)));
    first = static_cast<float>(of_larger + std::min(log_odds, 0.0));
    second = static_cast<float>(of_larger - std::max(log_odds, 0.0));
  });
}

double beta_log_normalizer(VisibleRow row, std::span<const float> bias) {
  double total = 0;
  for_each_unit(row, bias, [&](size_t /*unit*/, float& /*first*/, float& /*second*/, double alpha, double beta) {
    total += log_gamma(alpha) + log_gamma(beta) - log_gamma(alpha + beta);
  });
  return total;
}

double beta_log_measure(std::span<const float> /*values*/, std::span<const size_t> /*groups*/) { return 0; }

/// Newton's method on the likelihood, from the uniform distribution. Each step may at most halve or double a shape.
void biases_for_means(std::span<const double> means, size_t units, std::span<float> bias) {
  constexpr int kSteps = 20;
  constexpr double kMostShape = 1000;  // That of a constant column would be infinite.
  const auto trigamma = [](double x) { return (digamma(1.001 * x) - digamma(0.999 * x)) / (0.002 * x); };
  std::ranges::fill(bias, 0.0F);
  for (size_t unit = 0; unit < units; ++unit) {
    double alpha = 1;
    double beta = 1;
    for (int step = 0; step < kSteps && std::max(alpha, beta) < kMostShape; ++step) {
      const double first_slope = means[unit] - digamma(alpha) + digamma(alpha + beta);
      const double second_slope = means[units + unit] - digamma(beta) + digamma(alpha + beta);
      const double shared = trigamma(alpha + beta);
      const double first = trigamma(alpha) - shared;
      const double second = trigamma(beta) - shared;
      const double determinant = first * second - shared * shared;
      alpha += std::clamp((second * first_slope + shared * second_slope) / determinant, -alpha / 2, alpha);
      beta += std::clamp((first * second_slope + shared * first_slope) / determinant, -beta / 2, beta);
    }
    bias[unit] = static_cast<float>(alpha - 1);
    bias[units + unit] = static_cast<float>(beta - 1);
  }
}

/// A shape is lowest where the hidden units with negative weights are on. If that is too low, the bias and those
/// weights rise alike, each weight at most to 0.
void constrain(Window weight, std::span<float> bias, size_t units) {
  constexpr double kTolerance = 1e-4;
  for (size_t c = 0; c < 2 * units; ++c) {
    for (size_t round = 0; round <= weight.columns; ++round) {
      double lack = kLeastShape - 1 - bias[c];
      double rising = 1;
      for (const float value : weight.row(c)) {
        lack -= std::min(value, 0.0F);
        rising += value < 0 ? 1 : 0;
      }
      if (!(lack > kTolerance)) break;
      const auto rise = static_cast<float>(lack / rising);
      bias[c] += rise;
      for (float& value : weight.row(c)) value = value < 0 ? std::min(value + rise, 0.0F) : value;
    }
  }
}

}  // namespace

const UnitType kBetaUnits{.mean = beta_mean,
                          .sample = nullptr,
                          .variance = nullptr,
                          .bias_for_mean = nullptr,
                          .log_normalizer = beta_log_normalizer,
                          .log_measure = beta_log_measure,
                          .normalizer_cost = 32,
                          .sample_from_input = beta_sample,
                          .biases_for_means = biases_for_means,
                          .constrain = constrain};

}  // namespace manywing
