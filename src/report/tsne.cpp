#include <cmath>
#include <numeric>

#include "core/random.h"
#include "kernels/activations.h"
#include "kernels/dense_products.h"
#include "kernels/processor.h"
#include "kernels/vectors.h"
#include "report/sections.h"

namespace manywing {
namespace {

/// Turns a row of cosines into the chances of each other row being its neighbour, at the wanted perplexity.
void to_chances(std::span<float> row, size_t own, double perplexity) {
  row[own] = -1;
  const std::vector<float> cosines(row.begin(), row.end());
  const float nearest = std::ranges::max(cosines);
  std::vector<float> logits(row.size());
  float low = -2;
  float high = 20;
  for (int halving = 0; halving < 14; ++halving) {
    const float sharpness = std::exp((low + high) / 2);
    affine(cosines, sharpness, -sharpness * nearest, logits);
    logits[own] = -100;
    std::ranges::copy(logits, row.begin());
    const double log_total = softmax(row);
    (log_total - dot(row, logits) > std::log(perplexity) ? low : high) = (low + high) / 2;
  }
}

Matrix affinities(ConstWindow embedding) {
  const size_t rows = embedding.rows;
  Matrix unit(embedding);
  for (size_t r = 0; r < rows; ++r) normalize(unit.row(r));
  Matrix chances(rows, rows);
  multiply_dense(Engine::kTiles, {unit.window()}, {unit.window(), true}, chances.window(), Write::kReplace);
  for (size_t r = 0; r < rows; ++r) to_chances(chances.row(r), r, std::clamp(static_cast<double>(rows) / 4, 1.5, 30.0));
  for (size_t r = 0; r < rows; ++r) {
    for (size_t c = 0; c < r; ++c)
      chances(r, c) = chances(c, r) = (chances(r, c) + chances(c, r)) / static_cast<float>(2 * rows);
  }
  return chances;
}

/// `points` and `slope` are [2 x rows].
void compute_slope(const Matrix& wanted, float exaggeration, const Matrix& points, Matrix& slope) {
  constexpr size_t kBlockRows = 256;
  const size_t rows = wanted.rows();
  const auto xs = points.row(0);
  const auto ys = points.row(1);
  Matrix push(2, rows);
  std::vector<double> totals(rows);
  in_parallel_blocks(rows, kBlockRows, [&](size_t first, size_t count) {
    std::vector<float> closeness(rows);
    std::vector<float> pull(rows);
    for (size_t r = first; r < first + count; ++r) {
      const float x = xs[r];
      const float y = ys[r];
      for (size_t c = 0; c < rows; ++c) closeness[c] = 1 / (1 + (xs[c] - x) * (xs[c] - x) + (ys[c] - y) * (ys[c] - y));
      totals[r] = sum(closeness) - 1;
      std::ranges::transform(closeness, wanted.row(r), pull.begin(), std::multiplies());
      std::ranges::transform(closeness, closeness, closeness.begin(), std::multiplies());
      const float all_pull = sum(pull);
      const float all_push = sum(closeness);
      for (size_t axis = 0; axis < 2; ++axis) {
        slope(axis, r) = exaggeration * (all_pull * points(axis, r) - dot(pull, points.row(axis)));
        push(axis, r) = all_push * points(axis, r) - dot(closeness, points.row(axis));
      }
    }
  });
  const double total = std::accumulate(totals.begin(), totals.end(), 0.0);
  add_scaled(push.flat(), static_cast<float>(-1 / std::max(total, 1e-9)), slope.flat());
}

}  // namespace

Matrix tsne(ConstWindow embedding) {
  constexpr int kEarlySteps = 100;
  constexpr int kSteps = 350;
  const size_t rows = embedding.rows;
  const Matrix wanted = affinities(embedding);
  Matrix points(2, rows);
  Matrix slope(2, rows);
  Matrix velocity(2, rows);
  for (size_t i = 0; i < points.size(); ++i) points.flat()[i] = 0.01F * Key(0).normal(0, i);
  for (int step = 0; step < kSteps; ++step) {
    const float exaggeration = step < kEarlySteps ? 8 : 1;
    compute_slope(wanted, exaggeration, points, slope);
    scale(velocity.flat(), 0.8F);
    add_scaled(slope.flat(), -static_cast<float>(rows) / exaggeration, velocity.flat());
    add_scaled(velocity.flat(), 1, points.flat());
  }
  Matrix result(0, 2);
  for (size_t r = 0; r < rows; ++r) result.append_row(std::array{points(0, r), points(1, r)});
  return result;
}

}  // namespace manywing
