#include "support/helpers.h"

#include <hwy/targets.h>

#include <cmath>
#include <random>

namespace manywing {

Matrix matrix_of(const std::vector<std::vector<float>>& rows) {
  Matrix matrix(0, rows[0].size());
  for (const auto& row : rows) matrix.append_row(row);
  return matrix;
}

Matrix random_matrix(size_t rows, size_t columns, std::uint64_t seed, float deviation) {
  Matrix matrix(rows, columns);
  for (size_t i = 0; i < matrix.size(); ++i) matrix.flat()[i] = deviation * Key(seed).normal(0, i);
  return matrix;
}

Matrix random_counts(size_t rows, size_t columns, std::uint64_t seed, int most, float filled) {
  Matrix matrix(rows, columns);
  for (size_t i = 0; i < matrix.size(); ++i) {
    if (Key(seed).uniform(0, i) < filled) matrix.flat()[i] = 1 + std::floor(Key(seed).uniform(1, i) * most);
  }
  return matrix;
}

RowStore sparse_copy(const Matrix& dense) {
  RowStore rows(dense.columns(), true);
  rows.append(dense.window());
  return rows;
}

std::vector<float> values_of(ConstWindow window) {
  const Matrix packed(window);
  return {packed.flat().begin(), packed.flat().end()};
}

std::vector<std::uint32_t> first_numbers(size_t count) { return draw_rows(Key(0), count, 0); }

std::string refusal_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(nothing was refused)";
}

void on_every_target(const std::function<void()>& test) {
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    const std::int64_t target = targets & -targets;
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / fmt::format("manywing-test-{:x}", std::random_device()())) {
  std::filesystem::create_directory(path_);
}

Matrix& PlainGradient::of(const Parameter& parameter) {
  return sums_.try_emplace(&parameter, parameter.rows(), parameter.columns()).first->second;
}

void PlainGradient::add_products(ParameterRows target, const Rows& left, ConstWindow right) {
  Matrix& sum = of(target.parameter);
  for (size_t r = 0; r < right.rows; ++r) {
    left.for_each_nonzero(r, [&](size_t i, float value) {
      for (size_t j = 0; j < right.columns; ++j) sum(target.first + i, j) += value * right(r, j);
    });
  }
}

void PlainGradient::add_rows(const Parameter& parameter, ConstWindow rows) {
  Matrix ones(rows.rows, 1);
  fill(ones.window(), 1);
  add_products(parameter, ones.window(), rows);
}

void expect_gradient(std::span<float> values, ConstWindow gradient, const std::function<double()>& loss,
                     double tolerance) {
  // Large, because the loss is computed in float32. The error of a central difference is of order kStep^2.
  constexpr float kStep = 1.0F / 128;
  const std::vector<float> claimed = values_of(gradient);
  ASSERT_EQ(claimed.size(), values.size());
  double largest = 0;
  for (size_t i = 0; i < claimed.size(); ++i) {
    float& value = values[i];
    const float saved = value;
    value = saved + kStep;
    const double above = loss();
    value = saved - kStep;
    const double below = loss();
    value = saved;
    const double difference = (above - below) / (2 * kStep);
    largest = std::max(largest, std::abs(difference));
    ASSERT_NEAR(claimed[i], difference, tolerance * (1 + std::abs(difference))) << "value " << i;
  }
  EXPECT_GT(largest, 5 * tolerance) << "a gradient this small would pass as zero";
}

}  // namespace manywing
