#pragma once

#include "kernels/rules/rule.h"

// The rules of an RBM's visible units.
namespace manywing::rules {

enum class UnitMean : std::uint8_t { kBinary, kGaussian, kPoisson, kSoftmax };

/// Turns the input from the hidden units into the visible units' means.
struct VisibleMeans {
  UnitMean kind;
  Window values;
  ConstWindow observed;
  ConstWindow bias;
  ConstList<size_t> groups;  ///< the widths of the softmax groups

  void list(auto& uses) { uses.writes(values).reads(observed).reads_all(bias).reads_all(groups); }

  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const std::span<float> row = values.row(r);
    if (kind == UnitMean::kBinary) return ops.add_bias_sigmoid(row, bias.row(0));  // Tran et al., Eq. 3
    ops.add_scaled(bias.row(0), 1, row);                                           // Eq. 8, for Gaussians of variance 1
    // The constrained Poisson rates of section 3.2 add up to the row's total.
    if (kind == UnitMean::kPoisson) ops.softmax(row, ops.sum(observed.row(r)));
    for (size_t g = 0, first = 0; kind == UnitMean::kSoftmax && g < groups.columns; first += groups(0, g++))
      ops.softmax(row.subspan(first, groups(0, g)), ops.sum(observed.row(r).subspan(first, groups(0, g))));
  }
};

/// Puts the negative phase less the positive one in place of the positive one, and adds its squares to `error`.
struct PhaseDifference {
  ConstWindow negative;
  Window positive;
  ExactSum* error;

  void list(auto& uses) { uses.reads(negative).writes(positive).adds_to(error); }
  MANYWING_ANYWHERE void operator()(auto ops, size_t r) const {
    const float squares = ops.subtract(negative.row(r), positive.row(r), positive.row(r));
    ops.once([&] { ops.add(*error, squares); });
  }
};

}  // namespace manywing::rules
