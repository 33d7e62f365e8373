#include "similarity/layout.h"

#include <cmath>
#include <numeric>

#include "core/random.h"
#include "kernels/decompositions.h"
#include "kernels/principal_axes.h"
#include "kernels/processor.h"
#include "kernels/vectors.h"
#include "similarity/similarity.h"

namespace manywing {
namespace {

/// The two leading components, with some noise that parts equal vectors.
Matrix first_places(ConstWindow units) {
  constexpr float kSpread = 3;
  constexpr float kNoise = 0.05F;
  const BlasThreads one(1, 1);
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

/// Two points are alike by 1 / (1 + their squared distance). These follow the slope of its logarithm, and of that of
/// its complement.
void pull(std::span<float> own, std::span<float> other, float rate) {
  const float x = other[0] - own[0];
  const float y = other[1] - own[1];
  const float step = rate / (1 + x * x + y * y);
  own[0] += step * x;
  own[1] += step * y;
  other[0] -= step * x;
  other[1] -= step * y;
}

/// The others all push from where the point is, so that no division has to wait for the one before.
template <size_t kCount>
void push(std::span<float> own, const std::array<std::array<float, kCount>, 2>& others, float rate) {
  constexpr float kNearest = 0.02F;
  std::array<std::array<float, kCount>, 2> moves;
  for (size_t i = 0; i < kCount; ++i) {
    const float x = own[0] - others[0][i];
    const float y = own[1] - others[1][i];
    const float square = x * x + y * y;
    const float step = rate / ((kNearest + square) * (1 + square));
    moves[0][i] = step * x;
    moves[1][i] = step * y;
  }
  for (size_t axis = 0; axis < 2; ++axis) own[axis] += std::accumulate(moves[axis].begin(), moves[axis].end(), 0.0F);
}

}  // namespace

Matrix lay_out(ConstWindow vectors) {
  constexpr size_t kMappedNeighbours = 15;
  constexpr size_t kPushes = 8;
  constexpr float kFirstRate = 0.8F;
  Vectors units;
  units.append(vectors, vectors.rows);
  Matrix places = first_places(units.parts().front().window().dense());
  const auto nearest = Similarity(units).nearest(units, draw_rows(Key(0), vectors.rows, 0), kMappedNeighbours, true);
  // Few rows need the same number of steps, and can afford more.
  const size_t epochs = vectors.rows > 5000 ? 500 : 1000;
  std::uint64_t draws = 0;
  const auto below = [&](size_t end) { return (mix(++draws) >> 32) * end >> 32; };
  for (size_t epoch = 0; epoch < epochs && vectors.rows > 1; ++epoch) {
    const float rate = kFirstRate * static_cast<float>(epochs - epoch) / static_cast<float>(epochs);
    for (size_t r = 0; r < vectors.rows; ++r) {
      // The nearer of two draws.
      const size_t place = std::min(below(nearest[r].size()), below(nearest[r].size()));
      pull(places.row(r), places.row(nearest[r][place].index), rate);
      std::array<std::array<float, kPushes>, 2> others;
      for (size_t i = 0; i < kPushes; ++i) {
        const size_t other = below(vectors.rows);
        for (size_t axis = 0; axis < 2; ++axis) others[axis][i] = places(other, axis);
      }
      push(places.row(r), others, rate);
    }
  }
  return places;
}

}  // namespace manywing
