#include "generative/visible_units.h"

#include "kernels/cpu/vectors.h"

namespace manywing {

VisibleUnits::VisibleUnits(ConstWindow weight, std::span<const float> bias, const UnitType& type,
                           std::vector<size_t> groups, std::span<const float> sigma)
    : weight_(weight),
      downward_(transposed(weight)),
      bias_(bias),
      type_(&type.with_density()),
      groups_(std::move(groups)),
      sigma_(sigma) {}

Matrix VisibleUnits::rows_with(std::span<const float> totals) const {
  Matrix rows(totals.size(), columns());
  for (size_t r = 0; r < rows.rows(); ++r) {
    size_t first = 0;
    for (const size_t width : groups_) {
      rows(r, first) = totals[r];
      first += width;
    }
  }
  return rows;
}

void VisibleUnits::add_input(const Rows& values, Window input) const {
  multiplier_.multiply(values, weight_, input, Write::kAdd);
}

void VisibleUnits::draw(ConstWindow hidden, float coupling, std::span<const float> bias, ConstWindow like,
                        std::optional<Noise> noise, Window values) const {
  multiplier_.multiply(hidden, downward_.window(), values);
  for (size_t r = 0; r < values.rows; ++r) {
    const VisibleRow row{values.row(r), like.row(r), groups_};
    scale(row.values, coupling);
    if (noise && sigma_.empty()) {
      type_->draw(row, bias, noise->key, noise->rows[r]);
      continue;
    }
    type_->mean(row, bias);
    for (size_t c = 0; c < sigma_.size(); ++c)
      row.values[c] = sigma_[c] * (sigma_[c] * row.values[c] + (noise ? noise->key.normal(noise->rows[r], c) : 0));
  }
}

std::vector<double> VisibleUnits::log_normalizers(ConstWindow hidden, std::span<const float> bias) const {
  const Matrix like = rows_with(std::array{1.0F});
  Matrix input(hidden.rows, columns());
  multiplier_.multiply(hidden, downward_.window(), input.window());
  std::vector<double> results;
  for (size_t r = 0; r < input.rows(); ++r)
    results.push_back(type_->log_normalizer({input.row(r), like.row(0), groups_}, bias));
  return results;
}

}  // namespace manywing
