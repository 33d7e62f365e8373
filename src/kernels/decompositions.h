#pragma once

#include "core/random.h"
#include "core/rows.h"

// The last bits of OpenBLAS vary with its threads, and so with the ranks. Only `covariance_eigensystem` gives it
// several, so all other results here are the same with any number.
namespace manywing {

/// Values from the largest down, each with a column of `vectors`.
struct Eigensystem {
  std::vector<float> values;
  Matrix vectors;
};

/// Of a symmetric matrix. The largest entry of each vector is positive.
Eigensystem symmetric_eigensystem(ConstWindow matrix);

/// Of the covariance of some rows, times their number. It is summed in double, where weak directions survive the
/// squares.
Eigensystem covariance_eigensystem(const Rows& rows);

/// Whether each new column may point either way, or must point the way of the old one, as after Gram-Schmidt.
enum class Signs { kAny, kOfColumns };

/// Replaces the columns by orthonormal ones that span them. There must be no more columns than rows.
void orthonormalize_columns(Matrix& matrix, Signs signs = Signs::kAny);

/// a b and a^T b on the free threads, for work that may allocate.
Matrix product(const Rows& a, ConstWindow b);
Matrix transposed_product(const Rows& a, ConstWindow b);

Matrix random_normal(Key key, size_t rows, size_t columns);
/// Multiplies each column by its factor.
void scale_columns(Window matrix, std::span<const float> factors);

}  // namespace manywing
