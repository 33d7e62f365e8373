#pragma once

#include <optional>

#include "kernels/products.h"
#include "models/units/unit_type.h"

namespace manywing {

/// The trained units below a hidden layer, as a distribution to draw from. It points into the parameters.
///
/// The weights can be taken at a `coupling` below 1. At 0 the units are independent of the hidden ones.
class VisibleUnits {
 public:
  /// `weight` is [columns x hidden units]. `groups` are as in VisibleRow. Only a harmonium's real units have `sigma`.
  VisibleUnits(ConstWindow weight, std::span<const float> bias, const UnitType& type, std::vector<size_t> groups,
               std::span<const float> sigma = {});

  size_t columns() const { return weight_.rows; }
  size_t hidden_units() const { return weight_.columns; }
  std::span<const float> bias() const { return bias_; }

  /// Rows that stand in for the data where units keep a total. Each group gets its row's total, which is 1 for any
  /// units but counts.
  Matrix rows_with(std::span<const float> totals) const;

  /// Adds what the units give the hidden ones to `input`.
  void add_input(const Rows& values, Window input) const;

  /// A sample given the hidden values, under `bias` in place of their own; without noise, the means. `like` is from
  /// `rows_with`.
  void draw(ConstWindow hidden, float coupling, std::span<const float> bias, ConstWindow like,
            std::optional<Noise> noise, Window values) const;

  /// For each row of hidden values and a total of 1, as UnitType::log_normalizer.
  std::vector<double> log_normalizers(ConstWindow hidden, std::span<const float> bias) const;
  double log_measure(std::span<const float> values) const { return type_->log_measure(values, groups_); }

 private:
  ConstWindow weight_;
  Matrix downward_;  ///< the weight, transposed
  std::span<const float> bias_;
  const UnitType* type_;
  std::vector<size_t> groups_;
  std::span<const float> sigma_;
  Multiplier multiplier_{Engine::kTiles};  ///< With the tiles, a chain's bits do not depend on the other chains.
};

}  // namespace manywing
