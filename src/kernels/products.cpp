#include "kernels/products.h"

#include <cblas.h>

#include "kernels/ordered_products.h"
#include "kernels/processor.h"
#include "kernels/vectors.h"

namespace manywing {
namespace {

/// OpenBLAS packs both factors and clears the result first, which a few rows do not repay. The own kernels have one
/// thread, and have been measured only on AVX2 (tests/bench/products.cpp).
bool own_kernel_is_faster(size_t batch_rows) {
  constexpr size_t kMostRows = 128;
  static const bool is_measured = processor_has_avx2() && !processor_has_avx512();
  return is_measured && batch_rows <= kMostRows && blas_threads() == 1;
}

void multiply_dense(Multiplier::Engine engine, Factor a, Factor b, Window c, Write write) {
  const size_t depth = a.transposed ? a.stored.rows : a.stored.columns;
  if (engine == Multiplier::Engine::kFaster && own_kernel_is_faster(a.stored.rows))
    engine = Multiplier::Engine::kOrdered;
  // BLAS rejects the strides of an empty matrix.
  if (engine == Multiplier::Engine::kOrdered || c.rows == 0 || c.columns == 0 || depth == 0) {
    return multiply_in_order(a, b, c, write == Write::kAdd);
  }
  const auto narrow = [](size_t size) { return static_cast<blasint>(size); };
  const auto form = [](Factor factor) { return factor.transposed ? CblasTrans : CblasNoTrans; };
  cblas_sgemm(CblasRowMajor, form(a), form(b), narrow(c.rows), narrow(c.columns), narrow(depth), 1, a.stored.data,
              narrow(a.stored.stride), b.stored.data, narrow(b.stored.stride), write == Write::kAdd ? 1 : 0, c.data,
              narrow(c.stride));
}

}  // namespace

void Multiplier::multiply(const Rows& a, ConstWindow b, Window c, Write write) const {
  if (!a.is_sparse()) return multiply_dense(engine_, {a.dense()}, {b}, c, write);
  if (write == Write::kReplace) fill(c, 0);
  for (size_t r = 0; r < a.rows(); ++r) {
    a.for_each_nonzero(r, [&](size_t column, float value) { add_scaled(b.row(column), value, c.row(r)); });
  }
}

void Multiplier::multiply_transposed(ConstWindow a, ConstWindow b, Window c, Write write) const {
  multiply_dense(engine_, {a}, {b, true}, c, write);
}

void Multiplier::sum_outer_products(const Rows& left, ConstWindow right, Window c, Write write) const {
  if (!left.is_sparse()) return multiply_dense(engine_, {left.dense(), true}, {right}, c, write);
  if (write == Write::kReplace) fill(c, 0);
  for (size_t r = 0; r < left.rows(); ++r) {
    left.for_each_nonzero(r, [&](size_t column, float value) { add_scaled(right.row(r), value, c.row(column)); });
  }
}

}  // namespace manywing
