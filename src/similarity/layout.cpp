#include "similarity/layout.h"

#include <cmath>

#include "core/random.h"
#include "kernels/cpu/vectors.h"
#include "kernels/decompositions.h"
#include "kernels/principal_axes.h"
#include "similarity/similarity.h"

namespace manywing {
namespace {

/// The two leading components, with some noise that parts equal vectors.
Matrix first_places(ConstWindow units) {
  constexpr float kSpread = 3;
  constexpr float kNoise = 0.05F;
  const PrincipalAxes found(rows_at(units, draw_rows(Key(0), units.rows, 2000)).window(), 2);
  Matrix places = random_normal(Key(0).with("layout"), units.rows, 2);
  scale(places.flat(), kNoise);
  const Matrix scores = found.scores(units);
  for (size_t r = 0; r < units.rows; ++r) {
    for (size_t axis = 0; axis < scores.columns(); ++axis)
      places(r, axis) += kSpread * scores(r, axis) / found.deviations[axis];
  }
  return places;
}

/// Two points are alike by 1 / (1 + their squared distance). A pull follows the slope of its logarithm, and a push that
/// of its complement.
class Plane {
 public:
  explicit Plane(const Matrix& places) : points_(transposed(places.window())), twice_(2, 2 * places.rows()) {}

  Matrix places() const { return transposed(points_.window()); }

  void pull(size_t own, size_t other, float rate) {
    const float x = points_(0, other) - points_(0, own);
    const float y = points_(1, other) - points_(1, own);
    const float step = rate / (1 + x * x + y * y);
    points_(0, own) += step * x;
    points_(1, own) += step * y;
    points_(0, other) -= step * x;
    points_(1, other) -= step * y;
  }

  /// Each point is pushed by the ones that come so many places after it, in a circle. So a vector of them moves at
  /// once.
  void push_all(std::span<const size_t> distances, float rate) {
    constexpr float kNearest = 0.02F;
    const size_t count = points_.columns();
    for (const size_t first : {size_t{0}, count}) copy(points_.window(), twice_.window().slice_columns(first, count));
    const std::span xs = twice_.row(0);
    const std::span ys = twice_.row(1);
    for (const size_t distance : distances) {
      for (size_t i = 0; i < count; ++i) {
        const float x = xs[i] - xs[i + distance];
        const float y = ys[i] - ys[i + distance];
        const float square = x * x + y * y;
        const float step = rate / ((kNearest + square) * (1 + square));
        points_(0, i) += step * x;
        points_(1, i) += step * y;
      }
    }
  }

 private:
  Matrix points_;  ///< [2 x points]
  Matrix twice_;   ///< as they were before the pushes, and then again
};

Matrix lay_out_shuffled(const Vectors& units) {
  constexpr size_t kMappedNeighbours = 15;
  constexpr size_t kPushes = 8;
  constexpr float kFirstRate = 0.8F;
  const size_t rows = units.rows();
  Plane plane(first_places(units.parts().front().window().dense()));
  const auto nearest =
      Similarity(units, Cosines::kClose).nearest(units, draw_rows(Key(0), rows, 0), kMappedNeighbours, true);
  // Few rows need the same number of steps, and can afford more.
  const size_t epochs = rows > 5000 ? 500 : 1000;
  std::uint64_t draws = 0;
  const auto below = [&](size_t end) { return (mix(++draws) >> 32) * end >> 32; };
  for (size_t epoch = 0; epoch < epochs && rows > 1; ++epoch) {
    const float rate = kFirstRate * static_cast<float>(epochs - epoch) / static_cast<float>(epochs);
    for (size_t r = 0; r < rows; ++r) {
      // The nearer of two draws.
      const size_t place = std::min(below(nearest[r].size()), below(nearest[r].size()));
      plane.pull(r, nearest[r][place].index, rate);
    }
    std::array<size_t, kPushes> distances{};
    for (size_t& distance : distances) distance = below(rows);
    plane.push_all(distances, rate);
  }
  return plane.places();
}

}  // namespace

Matrix lay_out(ConstWindow vectors) {
  // If the rows were sorted by class, a whole class would be pushed by another at once.
  const Permutation shuffle(Key(0).with("layout"), vectors.rows);
  Vectors units;
  for (size_t r = 0; r < vectors.rows; ++r) units.append(vectors.slice_rows(shuffle(r), 1), vectors.rows);
  const Matrix shuffled = lay_out_shuffled(units);
  Matrix places(vectors.rows, 2);
  for (size_t r = 0; r < vectors.rows; ++r) std::ranges::copy(shuffled.row(r), places.row(shuffle(r)).begin());
  return places;
}

}  // namespace manywing
