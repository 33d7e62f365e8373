#include "similarity/kmeans.h"

#include <cmath>
#include <numeric>

#include "kernels/cpu/vectors.h"
#include "kernels/products.h"
#include "kernels/threads.h"

namespace manywing {
namespace {

class KMeans {
 public:
  explicit KMeans(ConstWindow points) : points_(points), groups_(points.rows), distances_(points.rows) {
    for (size_t r = 0; r < points.rows; ++r) squares_.push_back(dot(points.row(r), points.row(r)));
  }

  const Groups& groups() const { return groups_; }

  /// Each new centre is the best of a few rows that are drawn by their squared distance from the earlier centres.
  Matrix draw_centres(size_t count, Key key) const {
    const auto tries = static_cast<size_t>(2 + std::log(static_cast<double>(count)));
    Matrix centres(0, points_.columns);
    Matrix candidates(tries, points_.columns);
    Matrix distances(tries, points_.rows);
    std::vector<float> nearest(points_.rows, std::numeric_limits<float>::max());
    std::vector<double> chances(points_.rows);
    std::iota(chances.begin(), chances.end(), 1);
    for (std::uint32_t k = 0; k < count; ++k) {
      for (size_t t = 0; t < tries; ++t) {
        const auto drawn = std::ranges::lower_bound(chances, key.uniform(k, t) * chances.back()) - chances.begin();
        std::ranges::copy(points_.row(drawn), candidates.row(t).begin());
      }
      Multiplier(Engine::kTiles).multiply_transposed(candidates.window(), points_, distances.window());
      std::vector<float> gains;
      for (size_t t = 0; t < tries; ++t) {
        const float square = dot(candidates.row(t), candidates.row(t));
        for (size_t r = 0; r < points_.rows; ++r)
          distances(t, r) = std::clamp(squares_[r] + square - 2 * distances(t, r), 0.0F, nearest[r]);
        gains.push_back(-sum(distances.row(t)));
      }
      const size_t best = index_of_largest(gains);
      centres.append_row(candidates.row(best));
      std::ranges::copy(distances.row(best), nearest.begin());
      std::inclusive_scan(nearest.begin(), nearest.end(), chances.begin(), std::plus(), 0.0);
    }
    return centres;
  }

  /// Lloyd's iteration. Returns the sum of the squared distances.
  double refine(Matrix& centres, int most_rounds) {
    constexpr double kLeastGain = 1e-5;
    double error = assign(centres);
    for (int round = 0; round < most_rounds; ++round) {
      move(centres);
      const double before = std::exchange(error, assign(centres));
      if (before - error <= kLeastGain * error) break;
    }
    return error;
  }

 private:
  double assign(const Matrix& centres) {
    constexpr size_t kBlockRows = 512;
    constexpr size_t kMultiplicationsForAThread = 20'000'000;
    std::vector<float> offsets;
    for (size_t k = 0; k < centres.rows(); ++k) offsets.push_back(-dot(centres.row(k), centres.row(k)) / 2);
    const Matrix by_column = transposed(centres.window());
    const ThreadShare share(std::min(free_threads(), points_.rows * centres.size() / kMultiplicationsForAThread));
    in_parallel_blocks(points_.rows, kBlockRows, [&](size_t first, size_t count) {
      Matrix scores(count, centres.rows());
      Multiplier(Engine::kTiles).multiply(points_.slice_rows(first, count), by_column.window(), scores.window());
      add_bias(scores.window(), offsets);
      for (size_t r = 0; r < count; ++r) {
        const size_t best = index_of_largest(scores.row(r));
        groups_[first + r] = best;
        distances_[first + r] = std::max(0.0F, squares_[first + r] - 2 * scores(r, best));
      }
    });
    return std::accumulate(distances_.begin(), distances_.end(), 0.0);
  }

  /// To the mean of their rows. A centre without rows goes to the row that is worst served.
  void move(Matrix& centres) {
    Matrix sums(centres.rows(), centres.columns());
    std::vector<size_t> sizes(centres.rows());
    for (size_t r = 0; r < points_.rows; ++r) {
      add_scaled(points_.row(r), 1, sums.row(groups_[r]));
      ++sizes[groups_[r]];
    }
    for (size_t k = 0; k < centres.rows(); ++k) {
      if (sizes[k] > 0) {
        affine(sums.row(k), 1 / static_cast<float>(sizes[k]), 0, centres.row(k));
        continue;
      }
      const size_t farthest = index_of_largest(distances_);
      std::ranges::copy(points_.row(farthest), centres.row(k).begin());
      distances_[farthest] = 0;
    }
  }

  ConstWindow points_;
  std::vector<float> squares_;
  Groups groups_;
  std::vector<float> distances_;  ///< squared, of each row from its centre
};

}  // namespace

Groups k_means(ConstWindow points, size_t count, Key key) {
  constexpr size_t kSampleRows = 20'000;
  constexpr int kRoundsOnSample = 100;
  constexpr int kRoundsOnAll = 20;
  // With many clusters a start costs much, and all starts end about equally well.
  const size_t starts = std::clamp<size_t>(1000 / count, 1, 10);
  const Matrix sample = rows_at(points, draw_rows(key.with("sample"), points.rows, kSampleRows));
  std::vector<Matrix> centres(starts);
  std::vector<double> errors(starts);
  in_parallel(starts, free_threads(), [&](size_t /*worker*/, size_t start) {
    KMeans on_sample(sample.window());
    centres[start] = on_sample.draw_centres(count, key.with(start));
    errors[start] = on_sample.refine(centres[start], kRoundsOnSample);
  });
  KMeans on_all(points);
  on_all.refine(centres[std::ranges::min_element(errors) - errors.begin()], kRoundsOnAll);
  return on_all.groups();
}

Groups rough_k_means(ConstWindow points, size_t count, Key key) {
  constexpr int kRounds = 2;
  Matrix centres = rows_at(points, draw_rows(key, points.rows, count));
  KMeans clusters(points);
  clusters.refine(centres, kRounds);
  return clusters.groups();
}

}  // namespace manywing
