#include "similarity/view_weights.h"

#include <cmath>

#include "core/column_sums.h"
#include "kernels/cpu/sort.h"
#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"
#include "kernels/principal_axes.h"
#include "kernels/products.h"

namespace manywing {
namespace {

constexpr float kLeastWeight = 0.05F;
constexpr float kNever = -std::numeric_limits<float>::max();

Matrix all_products(const Matrix& points) {
  Matrix products(points.rows(), points.rows());
  Multiplier(Engine::kTiles).multiply_transposed(points.window(), points.window(), products.window());
  return products;
}

/// The share of a row's neighbours' neighbours that are its own neighbours too.
double transitivity(Matrix points) {
  constexpr double kNeighbourShare = 0.08;
  const size_t rows = points.rows();
  const size_t count = std::max<size_t>(3, static_cast<size_t>(kNeighbourShare * static_cast<double>(rows)));
  if (rows <= 2 * count) return 0;
  for (size_t r = 0; r < rows; ++r) normalize(points.row(r));
  Matrix cosines = all_products(points);
  std::vector<std::vector<Match>> neighbours(rows);
  for (size_t r = 0; r < rows; ++r) {
    cosines(r, r) = kNever;
    top_k(cosines.row(r), count, neighbours[r]);
  }
  size_t closed = 0;
  std::vector<size_t> neighbour_of(rows, rows);
  for (size_t r = 0; r < rows; ++r) {
    for (const Match near : neighbours[r]) neighbour_of[near.index] = r;
    for (const Match near : neighbours[r])
      closed += std::ranges::count(neighbours[near.index], r, [&](Match next) { return neighbour_of[next.index]; });
  }
  return static_cast<double>(closed) / static_cast<double>(rows * count * count);
}

/// How much more the rows form groups than those of a Gaussian with the same variances.
double clumpiness(const Input& view) {
  Matrix points(0, view.values.columns());
  for (size_t r = 0; r < view.values.rows(); ++r) {
    if (view.has(r)) points.append_row(view.values.values(r));
  }
  const PrincipalAxes axes(points.window(), points.columns());
  Matrix smooth = random_normal(Key(0).with("smooth"), points.rows(), axes.deviations.size());
  scale_columns(smooth.window(), axes.deviations);
  return transitivity(axes.scores(points.window())) - transitivity(std::move(smooth));
}

/// With zeros where it is absent.
Matrix points_of(const Input& view) {
  Matrix points(view.values.dense());
  view.clear_absent(points.window());
  return points;
}

/// From 0 to 1: how surely rows that are neighbours by the other views are alike in this one too. `of_all` has the sum
/// of all views' products.
float relatedness(const Input& view, const Matrix& of_all) {
  constexpr size_t kCompared = 15;
  // In standard errors, which are too small because rows share their neighbours.
  constexpr double kChance = 2;
  constexpr double kCertainty = 6;
  const Matrix own = all_products(points_of(view));
  std::vector<float> by_others(own.rows());
  std::vector<Match> neighbours;
  ColumnSums gains;
  for (size_t r = 0; r < own.rows(); ++r) {
    if (!view.has(r)) continue;
    subtract(of_all.row(r), own.row(r), by_others);
    // Equals are taken from the row's own place on, and rounding must not bring this view back in.
    for (size_t step = 0, other = r; step < own.rows(); ++step, other = (other + 1) % own.rows())
      by_others[other] = step > 0 && view.has(other) ? by_others[other] - 1e-5F * static_cast<float>(step) : kNever;
    top_k(by_others, std::min(kCompared, own.rows()), neighbours);
    std::erase_if(neighbours, [](Match match) { return match.score == kNever; });
    if (neighbours.empty()) return 1;
    float near = 0;
    for (const Match match : neighbours) near += own(r, match.index) / static_cast<float>(neighbours.size());
    gains.add(near - (sum(own.row(r)) - own(r, r)) / static_cast<float>(own.rows()), 1);
  }
  if (!(gains.deviation() > 0)) return 0;
  const double errors = gains.mean() / gains.deviation() * std::sqrt(gains.count());
  return static_cast<float>(std::clamp((errors - kChance) / (kCertainty - kChance), 0.0, 1.0));
}

void scale_to_one(std::vector<float>& weights) { scale(weights, 1 / std::ranges::max(weights)); }

}  // namespace

std::vector<float> weigh_views(std::span<const ViewSample> views) {
  constexpr double kLeastClumpiness = 0.02;
  if (views.size() == 1) return {1};
  const size_t narrow = std::ranges::count(views, true, &ViewSample::has_few_columns);
  const size_t wide = views.size() - narrow;
  const size_t rows = views.front().points.values.rows();
  Matrix of_all(rows, rows);
  for (const ViewSample& view : views) add_scaled(all_products(points_of(view.points)).flat(), 1, of_all.flat());

  std::vector<float> weights(views.size());
  for (size_t v = 0; v < views.size(); ++v) {
    if (views[v].has_few_columns) continue;
    const double clumps = wide > 1 ? std::max(kLeastClumpiness, clumpiness(views[v].points)) : 1;
    // Of two views that have nothing in common, either may be the right one.
    const float related = wide > 2 ? std::max(kLeastWeight, relatedness(views[v].points, of_all)) : 1;
    weights[v] = static_cast<float>(clumps * clumps) * related;
  }
  if (wide > 0) scale_to_one(weights);
  for (size_t v = 0; v < views.size(); ++v) {
    const float related = views[v].has_few_columns ? relatedness(views[v].points, of_all) : 1;
    weights[v] = std::max(kLeastWeight / 2, views[v].has_few_columns ? related : weights[v]);
    if (views[v].has_few_columns) weights[v] /= std::sqrt(static_cast<float>(narrow));
  }
  scale_to_one(weights);
  return weights;
}

}  // namespace manywing
