#pragma once

#include "generative/visible_units.h"

namespace manywing {

/// What is known of one set of visible units, for each row that is to be drawn.
struct Evidence {
  Input given;  ///< the units are drawn in the rows where this is absent
  std::span<const float> totals;
};

/// An RBM or a harmonium to draw from: some sets of visible units under one hidden layer.
struct TwoLayers {
  std::vector<VisibleUnits> parts;
  /// Of binary hidden units. Without it they are a harmonium's Gaussian topics.
  std::span<const float> hidden_bias{};
  /// Whether that is multiplied by the total of the only part.
  bool bias_per_count = false;

  /// The hidden values after so many steps of Gibbs sampling. Over the first half the coupling rises from 0 to 1, so
  /// that a chain does not stay in whatever mode it starts near. `evidence` has an entry for each part.
  Matrix draw_hidden(std::span<const Evidence> evidence, size_t steps, Noise noise) const;
};

}  // namespace manywing
