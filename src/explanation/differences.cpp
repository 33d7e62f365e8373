#include "explanation/differences.h"

#include <cmath>

#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

/// The square of a difference that is only rounding.
constexpr float kNoDifference = 1e-20F;

}  // namespace

void find_difference(ConstWindow values, size_t row, std::span<float> difference) {
  subtract(values.row(row), values.row(values.rows - 1), difference);
}

void back_by_secants(ConstWindow inputs, ConstWindow outputs, Window multipliers) {
  std::vector<float> run(inputs.columns);
  std::vector<float> rise(inputs.columns);
  for (size_t r = 0; r < multipliers.rows; ++r) {
    find_difference(inputs, r, run);
    find_difference(outputs, r, rise);
    const std::span own = multipliers.row(r);
    for (size_t c = 0; c < own.size(); ++c) own[c] *= rise[c] * run[c] / (run[c] * run[c] + kNoDifference);
  }
}

void make_up_for(ConstWindow inputs, ConstWindow outputs, ConstWindow above, Window below) {
  std::vector<float> run(inputs.columns);
  std::vector<float> rise(outputs.columns);
  for (size_t r = 0; r < above.rows; ++r) {
    find_difference(inputs, r, run);
    find_difference(outputs, r, rise);
    const float lacking = dot(above.row(r), rise) - dot(below.row(r), run);
    add_scaled(run, lacking / (dot(run, run) + kNoDifference), below.row(r));
  }
}

Matrix back_through_length(ConstWindow inputs, ConstWindow outputs, ConstWindow above) {
  Matrix below(above);
  for (size_t r = 0; r < above.rows; ++r) {
    const float square = dot(inputs.row(r), inputs.row(r));
    scale(below.row(r), std::sqrt(dot(outputs.row(r), outputs.row(r)) / (square + kNoDifference)));
  }
  make_up_for(inputs, outputs, above, below.window());
  return below;
}

}  // namespace manywing
