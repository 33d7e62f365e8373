#pragma once

#include <cstdint>
#include <span>

#include "core/matrix.h"

namespace manywing {

/// The multiclass SVM of Crammer and Singer, without a bias: V [features x classes] that minimises
/// |V|^2 / 2 + cost * (the sum over the rows of max_c ([c != y] + (V_c - V_y) . x)).
/// It descends the dual a row at a time until the duality gap is 0.2% of that, and is a function of its arguments
/// alone.
Matrix solve_svm(ConstWindow features, std::span<const std::uint32_t> labels, size_t classes, double cost);

}  // namespace manywing
