#include "similarity/harmony.h"

#include <cmath>

#include "kernels/cpu/activations.h"
#include "kernels/cpu/vectors.h"
#include "kernels/principal_axes.h"
#include "kernels/products.h"

namespace manywing {
namespace {

constexpr size_t kCorrections = 10;
constexpr size_t kMostClusters = 100;

/// The squared distance over which a cluster's pull falls by the factor e, as a share of the points' variance. Wide
/// clusters bring the batches together, and narrow ones then keep the kinds of points apart.
float width_in(size_t round) {
  constexpr float kFirst = 0.1F;
  constexpr float kLast = 0.06F;
  constexpr float kShrinking = 0.93F;
  return std::max(kLast, kFirst * std::pow(kShrinking, static_cast<float>(round)));
}

/// Their bits do not depend on the threads.
const Multiplier kTiles(Engine::kTiles);

/// Gives the `weight` and the `bias` under which a point's logits are its squared distances from some centres, negated
/// and over the `width`, but for a term that all share.
void logits_by_distance(ConstWindow centres, float width, Matrix& weight, Matrix& bias) {
  weight = transposed(centres);
  scale(weight.flat(), 2 / width);
  bias = Matrix(1, centres.rows);
  for (size_t c = 0; c < centres.rows; ++c) bias(0, c) = -dot(centres.row(c), centres.row(c)) / width;
}

/// The points of one batch, and what is known of them so far.
struct BatchFit {
  BatchFit(Matrix own, size_t clusters)
      : points(std::move(own)),
        corrected(points),
        shares(points.rows(), clusters),
        sizes(1, clusters),
        boosts(1, clusters),
        offsets(clusters, points.columns()) {}

  void assign(const Matrix& centres, float width) {
    Matrix weight;
    Matrix bias;
    logits_by_distance(centres.window(), width, weight, bias);
    add_scaled(boosts.flat(), 1, bias.flat());
    kTiles.multiply(corrected.window(), weight.window(), shares.window());
    add_bias(shares.window(), bias.flat());
    fill(sizes.window(), 0);
    for (size_t r = 0; r < shares.rows(); ++r) {
      softmax(shares.row(r));
      add_scaled(shares.row(r), 1, sizes.flat());
    }
  }

  /// Of `values` in each cluster.
  Matrix sums(const Matrix& values) const {
    Matrix result(shares.columns(), values.columns());
    kTiles.sum_outer_products(shares.window(), values.window(), result.window());
    return result;
  }

  /// A ridge keeps the offset small where the batch has next to no points.
  float damped_size(size_t cluster) const {
    constexpr float kRidge = 0.2F;
    return sizes(0, cluster) + kRidge;
  }

  void correct(const Matrix& own_sums, const Matrix& centres) {
    for (size_t c = 0; c < centres.rows(); ++c) {
      affine(own_sums.row(c), 1 / damped_size(c), 0, offsets.row(c));
      add_scaled(centres.row(c), -sizes(0, c) / damped_size(c), offsets.row(c));
    }
    kTiles.multiply(shares.window(), offsets.window(), corrected.window());
    subtract(points.flat(), corrected.flat(), corrected.flat());
  }

  Matrix points;
  Matrix corrected;
  Matrix shares;  ///< of each point in each cluster
  Matrix sizes;
  Matrix boosts;
  Matrix offsets;
};

/// Row c of `sums` over `sizes[c]`. A cluster that has died stays where it is.
void move_to_means(const Matrix& sums, std::span<const float> sizes, Matrix& centres) {
  constexpr float kNothing = 1e-6F;
  for (size_t c = 0; c < centres.rows(); ++c) {
    if (sizes[c] > kNothing) affine(sums.row(c), 1 / sizes[c], 0, centres.row(c));
  }
}

/// A step of soft k-means, after which each batch is drawn to the clusters that have too few of its points.
void recluster(std::vector<BatchFit>& batches, size_t rows, float width, Matrix& centres) {
  Matrix sums(centres.rows(), centres.columns());
  std::vector<float> sizes(centres.rows());
  for (BatchFit& batch : batches) {
    batch.assign(centres, width);
    add_scaled(batch.sums(batch.corrected).flat(), 1, sums.flat());
    add_scaled(batch.sizes.flat(), 1, sizes);
  }
  move_to_means(sums, sizes, centres);
  for (BatchFit& batch : batches) {
    for (size_t c = 0; c < sizes.size(); ++c) {
      const float expected = sizes[c] * static_cast<float>(batch.points.rows()) / static_cast<float>(rows);
      batch.boosts(0, c) = (batch.boosts(0, c) + std::log((expected + 1) / (batch.sizes(0, c) + 1))) / 2;
    }
  }
}

/// Ridge regression within each cluster, on an intercept and the batch. The intercepts are the new centres.
void correct_all(std::vector<BatchFit>& batches, Matrix& centres) {
  std::vector<Matrix> own_sums;
  Matrix sums(centres.rows(), centres.columns());
  std::vector<float> votes(centres.rows());
  for (const BatchFit& batch : batches) {
    own_sums.push_back(batch.sums(batch.points));
    for (size_t c = 0; c < votes.size(); ++c) {
      add_scaled(own_sums.back().row(c), 1 / batch.damped_size(c), sums.row(c));
      votes[c] += batch.sizes(0, c) / batch.damped_size(c);
    }
  }
  move_to_means(sums, votes, centres);
  for (size_t b = 0; b < batches.size(); ++b) batches[b].correct(own_sums[b], centres);
}

Matrix first_centres(ConstWindow points) {
  constexpr size_t kRowsForEach = 30;
  const size_t count = std::clamp<size_t>(points.rows / kRowsForEach, 1, kMostClusters);
  const Groups groups = rough_k_means(points, count, Key(0).with("batches"));
  Matrix centres(count, points.columns);
  std::vector<float> sizes(count);
  for (size_t r = 0; r < points.rows; ++r) {
    add_scaled(points.row(r), 1, centres.row(groups[r]));
    ++sizes[groups[r]];
  }
  move_to_means(centres, sizes, centres);
  return centres;
}

Matrix variance_of(ConstWindow points) {
  const Matrix mean = mean_of(points);
  std::vector<float> distance(points.columns);
  double total = 0;
  for (size_t r = 0; r < points.rows; ++r) total += subtract(points.row(r), mean.flat(), distance);
  Matrix variance(1, 1);
  constexpr double kNoSpread = 1e-20;
  variance(0, 0) = total > kNoSpread ? static_cast<float>(total / static_cast<double>(points.rows)) : 1;
  return variance;
}

Arrays statistics_of(const std::vector<BatchFit>& batches, const Matrix& centres, const Matrix& variance) {
  Matrix offsets(0, centres.columns());
  Matrix boosts(0, centres.rows());
  for (const BatchFit& batch : batches) {
    offsets.append_rows(batch.offsets.window());
    boosts.append_rows(batch.boosts.window());
  }
  return {{"variance", variance}, {"centres", centres}, {"offsets", offsets}, {"boosts", boosts}};
}

}  // namespace

Arrays fit_batch_effects(ConstWindow points, const Groups& batches) {
  constexpr size_t kStepsInRound = 3;
  const Matrix variance = variance_of(points);
  Matrix centres = first_centres(points);
  std::vector<Groups> rows_of(std::ranges::max(batches) + 1);
  for (std::uint32_t r = 0; r < points.rows; ++r) rows_of[batches[r]].push_back(r);
  std::vector<BatchFit> fits;
  for (const Groups& rows : rows_of) fits.emplace_back(rows_at(points, rows), centres.rows());
  for (size_t round = 0; round < kCorrections; ++round) {
    for (size_t step = 0; step < kStepsInRound; ++step)
      recluster(fits, points.rows, width_in(round) * variance(0, 0), centres);
    correct_all(fits, centres);
  }
  return statistics_of(fits, centres, variance);
}

Arrays fit_new_batch(const Arrays& known, ConstWindow points) {
  const Matrix& centres = known.at("centres");
  const Matrix& variance = known.at("variance");
  // Nothing draws it to all clusters, since it may well lack some kinds of points.
  BatchFit batch(Matrix(points), centres.rows());
  for (size_t round = 0; round < kCorrections; ++round) {
    batch.assign(centres, width_in(round) * variance(0, 0));
    batch.correct(batch.sums(batch.points), centres);
  }
  return statistics_of({batch}, centres, variance);
}

bool are_batch_effects(const Arrays& statistics, size_t batches, size_t columns) {
  const size_t clusters = statistics.contains("centres") ? statistics.at("centres").rows() : 0;
  return clusters > 0 && clusters <= kMostClusters && has_shape(statistics, "centres", clusters, columns) &&
         has_shape(statistics, "variance", 1, 1) && has_shape(statistics, "offsets", batches * clusters, columns) &&
         has_shape(statistics, "boosts", batches, clusters);
}

BatchEffect::BatchEffect(const Arrays& statistics, size_t batch) {
  Matrix own_centres = statistics.at("centres");
  offsets = Matrix(statistics.at("offsets").window().slice_rows(batch * own_centres.rows(), own_centres.rows()));
  add_scaled(offsets.flat(), 1, own_centres.flat());
  logits_by_distance(own_centres.window(), width_in(kCorrections) * statistics.at("variance")(0, 0), weight, bias);
  add_scaled(statistics.at("boosts").row(batch), 1, bias.flat());
}

void BatchEffect::take_off(std::span<float> point) const {
  std::array<float, kMostClusters> space{};
  const std::span shares = std::span(space).first(offsets.rows());
  kTiles.multiply(as_row(point), weight.window(), as_row(shares));
  add_scaled(bias.flat(), 1, shares);
  softmax(shares, -1);
  kTiles.multiply(as_row(shares), offsets.window(), as_row(point), Write::kAdd);
}

}  // namespace manywing
