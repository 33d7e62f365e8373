#pragma once

#include "core/matrix.h"

// Products in which each result is one chain of multiply-adds in the order of the inner index. Unlike BLAS's, a result
// therefore has the same bits whatever other rows and columns are in the call.
namespace manywing {

/// A matrix, or the transpose of one.
struct Factor {
  ConstWindow stored;
  bool transposed = false;
};

/// c = a b, or c += a b.
void multiply_in_order(Factor a, Factor b, Window c, bool add);

/// c [m x n] = chosen [m x k] b^T, where `chosen` holds only 0s and 1s. The time grows with the number of 1s.
void sum_chosen_columns(ConstWindow chosen, ConstWindow b, Window c);

}  // namespace manywing
