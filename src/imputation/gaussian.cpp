#include "imputation/gaussian.h"

#include <cmath>

#include "kernels/cholesky.h"
#include "kernels/cpu/vectors.h"
#include "kernels/products.h"
#include "kernels/threads.h"

namespace manywing {

std::vector<GapPattern> patterns_of(ConstWindow points) {
  std::map<std::vector<std::uint32_t>, std::vector<std::uint32_t>> rows_lacking;
  for (std::uint32_t r = 0; r < points.rows; ++r) {
    std::vector<std::uint32_t> missing;
    for (std::uint32_t c = 0; c < points.columns; ++c) {
      if (std::isnan(points(r, c))) missing.push_back(c);
    }
    rows_lacking[std::move(missing)].push_back(r);
  }
  std::vector<GapPattern> patterns;
  for (auto& [missing, rows] : rows_lacking) patterns.push_back({missing, std::move(rows)});
  return patterns;
}

// With d for the offsets from the mean, and P for the precision, the missing ones are -P_mm^-1 P_mk d_k. So only a
// system of the size of the gaps is solved.
Gaussian::Conditional Gaussian::given(ConstWindow points, std::span<const GapPattern> patterns) const {
  Matrix offsets(points.rows, points.columns);
  for (const auto& [missing, rows] : patterns) {
    for (const std::uint32_t r : rows) {
      subtract(points.row(r), mean, offsets.row(r));
      for (const std::uint32_t c : missing) offsets(r, c) = 0;
    }
  }
  Matrix pulls(points.rows, points.columns);
  Multiplier(Engine::kTiles).multiply(offsets.window(), precision, pulls.window());

  Conditional result{Matrix(points), std::vector<double>(points.rows)};
  const auto complete = [&](const GapPattern& pattern) {
    const auto& [missing, rows] = pattern;
    const Cholesky of_missing(precision, missing);
    const double log_determinant = of_missing.log_determinant();
    std::vector<double> moves(missing.size());
    for (const std::uint32_t r : rows) {
      for (size_t i = 0; i < missing.size(); ++i) moves[i] = -pulls(r, missing[i]);
      of_missing.solve(moves);
      double squared_distance = precise_dot(offsets.row(r), pulls.row(r));
      for (size_t i = 0; i < missing.size(); ++i) {
        squared_distance += moves[i] * pulls(r, missing[i]);
        result.completed(r, missing[i]) = mean[missing[i]] + static_cast<float>(moves[i]);
      }
      result.log_densities[r] = -(squared_distance + log_determinant) / 2;
    }
  };
  constexpr size_t kForThread = 256;
  in_parallel_blocks(patterns.size(), kForThread, [&](size_t first, size_t count) {
    std::ranges::for_each(patterns.subspan(first, count), complete);
  });
  return result;
}

Matrix Gaussian::uncertainty(std::span<const std::uint32_t> missing) const {
  return Cholesky(precision, missing).inverse();
}

}  // namespace manywing
