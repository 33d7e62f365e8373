#include "kernels/products.h"

#include "kernels/dense_products.h"
#include "kernels/sparse_products.h"
#include "kernels/vectors.h"

namespace manywing {

void Multiplier::multiply(const Rows& a, ConstWindow b, Window c, Write write) const {
  if (a.is_sparse()) return multiply_sparse(a.sparse(), b, c, write);
  if (engine_ == Engine::kTiles && c.rows == 1 && b.rows > 0) return multiply_row(a.values(0), b, c.row(0), write);
  multiply_dense(engine_, {a.dense()}, {b}, c, write);
}

void Multiplier::multiply_transposed(ConstWindow a, ConstWindow b, Window c, Write write) const {
  multiply_dense(engine_, {a}, {b, true}, c, write);
}

void Multiplier::multiply_sample_transposed(ConstWindow a, ConstWindow b, Window c) const {
  // Only the matrix unit multiplies faster than the zeros can be skipped.
  engine_ == Engine::kAmxBfloat16 ? multiply_transposed(a, b, c) : sum_chosen_columns(a, b, c);
}

void Multiplier::sum_outer_products(const Rows& left, ConstWindow right, Window c, Write write) const {
  if (!left.is_sparse()) return multiply_dense(engine_, {left.dense(), true}, {right}, c, write);
  if (write == Write::kReplace) fill(c, 0);
  for (size_t r = 0; r < left.rows(); ++r) {
    left.for_each_nonzero(r, [&](size_t column, float value) { add_scaled(right.row(r), value, c.row(column)); });
  }
}

}  // namespace manywing
