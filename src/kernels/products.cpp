#include "kernels/products.h"

#include <cblas.h>

#include "kernels/vectors.h"

namespace manywing {
namespace {

void sgemm(CBLAS_TRANSPOSE transpose_a, ConstView a, CBLAS_TRANSPOSE transpose_b, ConstView b, View c, Write write) {
  const size_t depth = transpose_a == CblasTrans ? a.rows : a.columns;
  if (c.rows == 0 || c.columns == 0 || depth == 0) {
    if (write == Write::kReplace) fill(c, 0);
    return;
  }
  const auto narrow = [](size_t size) { return static_cast<blasint>(size); };
  cblas_sgemm(CblasRowMajor, transpose_a, transpose_b, narrow(c.rows), narrow(c.columns), narrow(depth), 1, a.data,
              narrow(a.stride), b.data, narrow(b.stride), write == Write::kAdd ? 1 : 0, c.data, narrow(c.stride));
}

}  // namespace

void Multiplier::multiply(const Rows& a, ConstView b, View c, Write write) const {
  if (!a.is_sparse()) return sgemm(CblasNoTrans, a.dense(), CblasNoTrans, b, c, write);
  if (write == Write::kReplace) fill(c, 0);
  for (size_t r = 0; r < a.rows(); ++r) {
    a.for_each_nonzero(r, [&](size_t column, float value) { add_scaled(b.row(column), value, c.row(r)); });
  }
}

void Multiplier::multiply_transposed(ConstView a, ConstView b, View c, Write write) const {
  sgemm(CblasNoTrans, a, CblasTrans, b, c, write);
}

void Multiplier::sum_outer_products(const Rows& left, ConstView right, View c, Write write) const {
  if (!left.is_sparse()) return sgemm(CblasTrans, left.dense(), CblasNoTrans, right, c, write);
  if (write == Write::kReplace) fill(c, 0);
  for (size_t r = 0; r < left.rows(); ++r) {
    left.for_each_nonzero(r, [&](size_t column, float value) { add_scaled(right.row(r), value, c.row(column)); });
  }
}

}  // namespace manywing
