#include "models/units/thurstonian.h"

#include "kernels/cpu/sampling.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

void thurstonian_mean(VisibleRow row, std::span<const float> bias) {
  add_scaled(bias, 1, row.values);
  std::ranges::fill(row.values.subspan(row.groups.front()), 0.0F);
}

void thurstonian_sample(VisibleRow row, Key key, std::uint32_t row_number) {
  kGaussianUnits.sample({row.values.first(row.groups.front()), {}, {}}, key, row_number);
}

}  // namespace

UnitType thurstonian_units(const Thurstonian& kind) {
  return {.mean = thurstonian_mean,
          .sample = thurstonian_sample,
          .variance = nullptr,
          .bias_for_mean = identity_link,
          .thurstonian = &kind};
}

UtilitySampler::UtilitySampler(const Thurstonian& kind, Scale scale, size_t columns, size_t hidden_units,
                               size_t most_rows)
    : kind_(&kind),
      scale_(scale),
      cells_(columns),
      utilities_(most_rows, columns),
      means_(most_rows, columns),
      hidden_(most_rows, hidden_units),
      slopes_(most_rows, scale.cut_points == nullptr ? 0 : scale.cut_points->size()) {}

Input UtilitySampler::draw(const Layer& layer, std::span<const float> visible_bias, const Input& data, size_t sweeps,
                           Noise noise) {
  const size_t rows = data.values.rows();
  const Window utilities = utilities_.top(rows);
  const Window means = means_.top(rows);
  const Window hidden = hidden_.top(rows);
  copy(data.values.dense().slice_columns(0, scale_.units), utilities);
  for (size_t sweep = 0; sweep < sweeps; ++sweep) {
    const Noise own = noise.with(sweep);
    layer.forward(utilities, hidden);
    sample_bernoulli(hidden, own.with(0), hidden);
    layer.multiplier.multiply_sample_transposed(hidden, layer.weights(), means);
    add_bias(means, visible_bias);
    const Key key = own.key.with(1);
    for (size_t r = 0; r < rows; ++r) {
      data.copy_cells(r, cells_);
      for (size_t unit = 0; unit < scale_.units; ++unit) {
        const auto [lower, upper] = std::isnan(cells_[unit]) ? NormalInterval{-kInfinity, kInfinity}
                                                             : kind_->bounds(scale_, cells_, utilities.row(r), unit);
        const double centre = means(r, unit);
        utilities(r, unit) =
            static_cast<float>(centre + NormalInterval{lower - centre, upper - centre}.draw(key, noise.rows[r], unit));
      }
    }
  }
  data.clear_absent(utilities);
  return {utilities, data.present};
}

void UtilitySampler::add_gradient(const Input& data, GradientSum& gradient) {
  if (scale_.cut_points == nullptr) return;
  const Window slopes = slopes_.top(data.values.rows());
  fill(slopes, 0);
  for (size_t r = 0; r < slopes.rows; ++r) {
    data.copy_cells(r, cells_);
    for (size_t unit = 0; unit < scale_.units; ++unit) {
      if (!std::isnan(cells_[unit])) kind_->add_slopes(scale_, cells_[unit], unit, means_(r, unit), slopes.row(r));
    }
  }
  gradient.add_rows(*scale_.cut_points, slopes);
}

}  // namespace manywing
