#include "imputation/committee.h"

#include <cmath>
#include <numeric>

#include "imputation/gaussian.h"
#include "kernels/cholesky.h"
#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"
#include "kernels/principal_axes.h"
#include "kernels/processor.h"
#include "kernels/products.h"
#include "kernels/threads.h"
#include "similarity/kmeans.h"

namespace manywing {
namespace {

constexpr std::array<size_t, 5> kMixtureSizes{3, 6, 9, 12, 18};
static_assert(std::accumulate(kMixtureSizes.begin(), kMixtureSizes.end(), size_t{0}) == kMostGaussians);

/// Of some points, or of a prior belief that counts as so many.
struct Moments {
  float rows = 0;
  Matrix mean;
  Matrix scatter;  ///< the sum of the outer products of the offsets from the mean

  static Moments of(ConstWindow points) {
    Moments result{static_cast<float>(points.rows), mean_of(points), Matrix(points.columns, points.columns)};
    Matrix offsets(points.rows, points.columns);
    for (size_t r = 0; r < points.rows; ++r) subtract(points.row(r), result.mean.flat(), offsets.row(r));
    Multiplier(Engine::kTiles).sum_outer_products(offsets.window(), offsets.window(), result.scatter.window());
    return result;
  }

  void add_uncertainty(std::span<const std::uint32_t> missing, const Matrix& covariance, float count) {
    for (size_t i = 0; i < missing.size(); ++i) {
      for (size_t j = 0; j < missing.size(); ++j) scatter(missing[i], missing[j]) += count * covariance(i, j);
    }
  }

  /// As if there were `prior_rows` more with the covariance `prior`.
  Matrix covariance(const Matrix& prior, float prior_rows) const {
    Matrix result = scatter;
    add_scaled(prior.flat(), prior_rows, result.flat());
    scale(result.flat(), 1 / (rows + prior_rows));
    return result;
  }
};

/// A little noise on every coordinate keeps the precision within what float32 can hold, even if some repeat others.
Cholesky factor_with_noise(Matrix covariance) {
  constexpr float kNoise = 2e-3F;
  for (size_t c = 0; c < covariance.rows(); ++c) covariance(c, c) += kNoise;
  return Cholesky(covariance.window());
}

/// One Gaussian for all points, by EM.
class OverallGaussian {
 public:
  explicit OverallGaussian(ConstWindow points)
      : patterns_(patterns_of(points)), mean_(1, points.columns), covariance_(points.columns, points.columns) {
    const int rounds = patterns_.back().missing.empty() ? 1 : 8;
    const float prior_rows = 20 + static_cast<float>(points.columns) / 2;
    for (size_t c = 0; c < points.columns; ++c) covariance_(c, c) = 1;
    const Matrix independence = covariance_;
    complete(points);
    for (int round = 0; round < rounds; ++round) {
      const Moments all = moments(Groups(points.rows), 1).front();
      mean_ = all.mean;
      covariance_ = all.covariance(independence, prior_rows);
      complete(points);
    }
  }

  const Matrix& covariance() const { return covariance_; }
  const Matrix& completed() const { return completed_; }

  /// What it expects of each of `count` groups of the points.
  std::vector<Moments> moments(const Groups& groups, size_t count) const {
    std::vector<std::vector<std::uint32_t>> members(count);
    for (std::uint32_t r = 0; r < groups.size(); ++r) members[groups[r]].push_back(r);
    std::vector<Moments> all(count);
    in_parallel_blocks(count, 1, [&](size_t group, size_t /*one*/) {
      all[group] = Moments::of(rows_at(completed_.window(), members[group]).window());
    });
    // The patterns are added in their order, so that the sums do not depend on the threads.
    constexpr size_t kPatternsAtOnce = 256;
    constexpr size_t kForThread = 16;
    std::vector<Matrix> uncertainties(kPatternsAtOnce);
    for (size_t i = 0; i < patterns_.size(); ++i) {
      const size_t due = i % kPatternsAtOnce == 0 ? std::min(kPatternsAtOnce, patterns_.size() - i) : 0;
      in_parallel_blocks(due, kForThread, [&](size_t first, size_t size) {
        for (size_t k = first; k < first + size; ++k)
          uncertainties[k] = gaussian().uncertainty(patterns_[i + k].missing);
      });
      const auto& [missing, rows] = patterns_[i];
      std::map<std::uint32_t, float> rows_in;
      for (const std::uint32_t r : rows) ++rows_in[groups[r]];
      for (const auto& [group, times] : rows_in)
        all[group].add_uncertainty(missing, uncertainties[i % kPatternsAtOnce], times);
    }
    return all;
  }

 private:
  Gaussian gaussian() const { return {mean_.flat(), precision_.window()}; }

  void complete(ConstWindow points) {
    precision_ = factor_with_noise(covariance_).inverse();
    completed_ = gaussian().given(points, patterns_).completed;
  }

  std::vector<GapPattern> patterns_;
  Matrix mean_;
  Matrix covariance_;
  Matrix precision_;
  Matrix completed_;
};

/// Random weights on the coordinates make the mixtures differ. Refining them by EM was no better on real tables.
Groups draw_groups(Matrix points, size_t count, Key key) {
  std::vector<float> weights;
  for (size_t c = 0; c < points.columns(); ++c) weights.push_back(key.with("weights").uniform(0, c));
  scale_columns(points.window(), weights);
  return rough_k_means(points.window(), count, key);
}

/// Adds `share` of one mixture's answer for each point. Its Gaussians are the `count` from `first` on.
void add_answers(const Arrays& committee, size_t first, size_t count, float share, ConstWindow points,
                 std::span<const GapPattern> patterns, Window answers) {
  // Gaussians are too sure of which of them a real row belongs to.
  constexpr double kTemperature = 2;
  std::vector<Gaussian::Conditional> parts(count);
  in_parallel(count, free_threads(), [&](size_t /*thread*/, size_t k) {
    const FlushSubnormals on_every_thread_alike;
    const ConstWindow precisions = committee.at("precisions").window();
    const Gaussian gaussian{committee.at("means").row(first + k),
                            precisions.slice_rows((first + k) * points.columns, points.columns)};
    parts[k] = gaussian.given(points, patterns);
  });
  std::vector<double> weights(count);
  for (size_t r = 0; r < points.rows; ++r) {
    for (size_t k = 0; k < count; ++k)
      weights[k] = committee.at("log_heights")(0, first + k) + parts[k].log_densities[r];
    const double highest = std::ranges::max(weights);
    for (double& weight : weights) weight = std::exp((weight - highest) / kTemperature);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (size_t k = 0; k < count; ++k)
      add_scaled(parts[k].completed.row(r), share * static_cast<float>(weights[k] / total), answers.row(r));
  }
}

}  // namespace

Arrays fit_committee(ConstWindow points, Key key) {
  constexpr size_t kRowsForEachGaussian = 10;
  constexpr float kPriorRows = 15;
  const OverallGaussian overall(points);
  Matrix means(0, points.columns);
  Matrix precisions(0, points.columns);
  std::vector<float> log_heights;
  std::vector<float> sizes;
  for (const size_t wanted : kMixtureSizes) {
    const size_t count = std::clamp<size_t>(points.rows / kRowsForEachGaussian, 1, wanted);
    sizes.push_back(0);
    for (const Moments& group : overall.moments(draw_groups(overall.completed(), count, key.with(wanted)), count)) {
      if (group.rows == 0) continue;
      const Cholesky covariance = factor_with_noise(group.covariance(overall.covariance(), kPriorRows));
      means.append_rows(group.mean.window());
      precisions.append_rows(covariance.inverse().window());
      log_heights.push_back(std::log(group.rows) - static_cast<float>(covariance.log_determinant() / 2));
      ++sizes.back();
    }
  }
  Arrays committee;
  committee["means"] = std::move(means);
  committee["precisions"] = std::move(precisions);
  committee["log_heights"] = Matrix(as_row(std::span(log_heights)));
  committee["sizes"] = Matrix(as_row(std::span(sizes)));
  return committee;
}

bool is_committee(const Arrays& arrays, size_t coordinates) {
  const auto is_size = [](float size) { return size >= 1 && size <= kMostGaussians && size == std::floor(size); };
  if (!arrays.contains("sizes") || !std::ranges::all_of(arrays.at("sizes").flat(), is_size)) return false;
  const auto gaussians = static_cast<size_t>(sum(arrays.at("sizes").flat()));
  return has_shape(arrays, "means", gaussians, coordinates) && has_shape(arrays, "log_heights", 1, gaussians) &&
         has_shape(arrays, "precisions", gaussians * coordinates, coordinates);
}

void complete_points(const Arrays& committee, Window points) {
  std::vector<std::uint32_t> incomplete;
  for (std::uint32_t r = 0; r < points.rows; ++r) {
    if (has_gap(points.row(r))) incomplete.push_back(r);
  }
  if (incomplete.empty()) return;
  const Matrix asked = rows_at(points, incomplete);
  const std::vector<GapPattern> patterns = patterns_of(asked.window());
  Matrix answers(asked.rows(), asked.columns());
  const std::span sizes = committee.at("sizes").flat();
  size_t first = 0;
  for (const float size : sizes) {
    const auto count = static_cast<size_t>(size);
    add_answers(committee, first, count, 1 / static_cast<float>(sizes.size()), asked.window(), patterns,
                answers.window());
    first += count;
  }
  for (const auto& [missing, rows] : patterns) {
    for (const std::uint32_t r : rows) {
      for (const std::uint32_t c : missing) points(incomplete[r], c) = answers(r, c);
    }
  }
}

}  // namespace manywing
