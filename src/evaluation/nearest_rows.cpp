#include "evaluation/nearest_rows.h"

#include <cmath>

#include "imputation/cells.h"
#include "kernels/cpu/sort.h"
#include "kernels/cpu/vectors.h"
#include "kernels/products.h"
#include "kernels/threads.h"

namespace manywing {
namespace {

constexpr float kUnrelated = -std::numeric_limits<float>::max();

}  // namespace

NearestRows::Factors::Factors(ConstWindow points) : values(points), squares(points), known(points) {
  for (size_t i = 0; i < values.size(); ++i) {
    float& value = values.flat()[i];
    known.flat()[i] = std::isnan(value) ? 0 : 1;
    value = std::isnan(value) ? 0 : value;
    squares.flat()[i] = value * value;
  }
}

NearestRows::NearestRows(std::span<const Encoding> views, const Imputer& imputer, std::vector<OwnedInput> gallery,
                         size_t count)
    : views_(views),
      imputer_(&imputer),
      gallery_(std::move(gallery)),
      factors_(points_of(imputer, views, inputs_of(gallery_)).window()),
      count_(count) {}

Matrix NearestRows::nearness(ConstWindow points) const {
  const Multiplier multiplier(Engine::kTiles);
  Factors queries(points);
  scale(queries.values.flat(), -2);
  Matrix result(points.rows, factors_.values.rows());
  Matrix shared = result;
  multiplier.multiply_transposed(queries.values.window(), factors_.values.window(), result.window());
  multiplier.multiply_transposed(queries.squares.window(), factors_.known.window(), result.window(), Write::kAdd);
  multiplier.multiply_transposed(queries.known.window(), factors_.squares.window(), result.window(), Write::kAdd);
  multiplier.multiply_transposed(queries.known.window(), factors_.known.window(), shared.window());
  std::ranges::transform(result.flat(), shared.flat(), result.flat().begin(),
                         [](float squares, float count) { return count > 0 ? -squares / count : kUnrelated; });
  return result;
}

void NearestRows::fill_row(size_t view, std::span<const float> nearness, std::span<float> cells) const {
  const Input gallery = gallery_[view].window();
  std::vector<float> scores(nearness.begin(), nearness.end());
  for (size_t g = 0; g < scores.size(); ++g) scores[g] = gallery.has(g) ? scores[g] : kUnrelated;
  std::vector<Match> nearest;
  top_k(scores, std::min(count_, scores.size()), nearest);
  std::vector<double> sums(cells.size());
  std::vector<double> counts(cells.size());
  for (const Match& match : nearest) {
    if (match.score == kUnrelated) break;
    const Matrix theirs = cells_of(views_[view], gallery.slice(match.index, 1));
    for (size_t c = 0; c < cells.size(); ++c) {
      sums[c] += std::isnan(theirs(0, c)) ? 0 : theirs(0, c);
      counts[c] += std::isnan(theirs(0, c)) ? 0 : 1;
    }
  }
  const std::span mean = imputer_->space(view).mean();
  for (size_t c = 0; c < cells.size(); ++c) {
    if (std::isnan(cells[c])) cells[c] = counts[c] > 0 ? static_cast<float>(sums[c] / counts[c]) : mean[c];
  }
}

std::vector<Matrix> NearestRows::filled(std::span<const Matrix> cells, std::span<const size_t> wanted) const {
  constexpr size_t kBlockRows = 128;
  const Matrix points = imputer_->points_of(cells);
  std::vector<Matrix> result(cells.begin(), cells.end());
  in_parallel_blocks(points.rows(), kBlockRows, [&](size_t first, size_t count) {
    const Matrix scores = nearness(points.window().slice_rows(first, count));
    for (size_t r = 0; r < scores.rows(); ++r) {
      for (const size_t v : wanted) {
        if (has_gap(result[v].row(first + r))) fill_row(v, scores.row(r), result[v].row(first + r));
      }
    }
  });
  return result;
}

}  // namespace manywing
