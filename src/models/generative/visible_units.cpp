#include "models/generative/visible_units.h"

#include "kernels/vectors.h"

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

void VisibleUnits::find_means(ConstWindow hidden, float coupling, std::span<const float> bias, ConstWindow like,
                              Window means) const {
  multiplier_.multiply(hidden, downward_.window(), means);
  for (size_t r = 0; r < means.rows; ++r) {
    scale(means.row(r), coupling);
    type_->mean({means.row(r), like.row(r), groups_}, bias);
    if (!sigma_.empty()) scale_by_squares(means.row(r), sigma_);
  }
}

void VisibleUnits::draw(Window means, ConstWindow like, Noise noise) const {
  for (size_t r = 0; r < means.rows; ++r) {
    // Real units draw with a deviation of 1.
    for (size_t c = 0; c < sigma_.size(); ++c) means(r, c) /= sigma_[c];
    type_->sample({means.row(r), like.row(r), groups_}, noise.key, noise.rows[r]);
    for (size_t c = 0; c < sigma_.size(); ++c) means(r, c) *= sigma_[c];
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
