#include "generative/two_layers.h"

#include "kernels/cpu/activations.h"
#include "kernels/cpu/sampling.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

/// The chains' values of a part that some rows lack.
struct FreePart {
  const VisibleUnits& units;
  const Input& given;
  Matrix like;
  Matrix values;

  /// Leaves zeros where the part is given.
  void draw(ConstWindow hidden, float coupling, Noise noise) {
    units.draw(hidden, coupling, units.bias(), like.window(), noise, values.window());
    for (size_t r = 0; r < values.rows(); ++r) {
      if (given.has(r)) std::ranges::fill(values.row(r), 0.0F);
    }
  }
};

void draw_binary(Window input, Noise noise) {
  for (size_t r = 0; r < input.rows; ++r) sigmoid_with_softplus(input.row(r));
  sample_bernoulli(input, noise, input);
}

void draw_topics(Window input, Noise noise) {
  for (size_t r = 0; r < input.rows; ++r) kGaussianUnits.sample({input.row(r), {}, {}}, noise.key, noise.rows[r]);
}

}  // namespace

Matrix TwoLayers::draw_hidden(std::span<const Evidence> evidence, size_t steps, Noise noise) const {
  const size_t rows = noise.rows.size();
  Matrix fixed_input(rows, parts.front().hidden_units());
  for (size_t r = 0; r < rows && !hidden_bias.empty(); ++r)
    add_scaled(hidden_bias, bias_per_count ? evidence.front().totals[r] : 1, fixed_input.row(r));
  std::vector<FreePart> free_parts;
  for (size_t p = 0; p < parts.size(); ++p) {
    const auto& [given, totals] = evidence[p];
    parts[p].add_input(given.values, fixed_input.window());
    if (std::ranges::count(given.present, 0) > 0)
      free_parts.push_back({parts[p], given, parts[p].rows_with(totals), Matrix(rows, parts[p].columns())});
  }

  Matrix hidden(rows, fixed_input.columns());
  for (size_t step = 1; step <= steps; ++step) {
    const float coupling = std::min(1.0F, 2 * static_cast<float>(step) / static_cast<float>(steps));
    const Noise own = noise.with(step);
    for (size_t p = 0; p < free_parts.size(); ++p) free_parts[p].draw(hidden.window(), coupling, own.with(p));
    copy(fixed_input.window(), hidden.window());
    for (const FreePart& part : free_parts) part.units.add_input(part.values.window(), hidden.window());
    scale(hidden.flat(), coupling);
    (hidden_bias.empty() ? draw_topics : draw_binary)(hidden.window(), own.with(parts.size()));
  }
  return hidden;
}

}  // namespace manywing
