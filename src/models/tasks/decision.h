#pragma once

#include "core/domain.h"
#include "core/rows.h"

namespace manywing {

/// Chooses the labels whose probability reaches factor * (the row's highest probability)^exponent. Exponent 0 is a
/// fixed threshold and 1 a share of the best label; the fit finds what suits the task (after Elisseeff and Weston).
struct Threshold {
  float factor = 1;
  float exponent = 1;
  std::vector<float> label_factors{};  ///< a further factor for each label, or none

  /// For labels with a sigmoid each. Their probabilities do not compete, so the row's highest says nothing of the rest.
  static Threshold fixed() { return {.factor = 0.5F, .exponent = 0}; }

  float of(std::span<const float> probabilities) const;
  float factor_of(size_t label) const { return label_factors.empty() ? 1 : label_factors[label]; }
};

/// The threshold with the best macro F1 on these rows, plus `cell_weight` times the share of the cells that are right.
/// Both matrices are [rows x labels]. It keeps the label factors of `start`, and tries no higher exponent.
Threshold fit_threshold(ConstWindow probabilities, const Rows& labels, double cell_weight = 0,
                        const Threshold& start = {});

/// Turns one row's scores into a prediction in the form of its target: values as they are, 0/1 for labels and
/// classes, and places for a ranking.
void decide(Outcome outcome, std::span<const float> scores, const Threshold& threshold, std::span<float> prediction);

}  // namespace manywing
